import { factsOf } from "../../analysis/summary/summary.js";
import { answersIn, lastAttempt } from "../../analysis/trials/graded-answers.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { count, groupBy, present } from "../../base/lists.js";
import { clip, oneLine } from "../../base/words.js";
import { isFailure, reasonsOf, withTolerance } from "../../grade/outcome.js";
import { kindOf } from "../kinds/index.js";
import { valueText } from "../trace/difference-table.js";
import type { FailureGroup, GridCell, GridRow } from "./explorer-data.js";

const LONGEST_EXAMPLE = 160;

type FailureKind = Pick<FailureGroup, "step" | "outcome" | "reason">;

const keyOf = ({ step, outcome, reason }: FailureKind): string => JSON.stringify([step, outcome, reason]);

/** A cell is in a group for each of its mistakes. With none, it is in a group only if it lost the document. */
function kindsOf(step: string, { outcome, mistakes }: GridCell, isBlamed: boolean): FailureKind[] {
  return mistakes?.map((mistake) => ({ step, ...mistake })) ?? (isBlamed ? [{ step, outcome }] : []);
}

/** Groups a run's failures by step and reason, and keeps an example of each group. */
export class FailureGroups {
  private readonly examples = new Map<string, string>();

  takeExamples(trace: Trace): void {
    const { log, records, trial } = trace;
    for (const { step: record } of answersIn(records)) {
      const last = lastAttempt(record);
      const grade = withTolerance(last, log.tolerance);
      for (const reason of reasonsOf(grade)) {
        const own = grade.differences?.find((difference) => difference.reason === reason);
        const words = own && `${own.field || "the answer"}: ${valueText(own.given)} for ${valueText(own.expected)}`;
        this.keep({ step: record.step, outcome: grade.outcome, reason }, words ?? last.message ?? "");
      }
    }
    if (typeof trial?.blame !== "number") return;
    const { outcome } = present(trial.steps[trial.blame], "step");
    const step = present(log.header.steps[trial.blame], "step");
    if (!isFailure(outcome)) this.keep({ step, outcome }, kindOf(factsOf(log)).howItWasLost(trace, trial.blame));
  }

  private keep(kind: FailureKind, example: string): void {
    if (!this.examples.has(keyOf(kind))) this.examples.set(keyOf(kind), clip(oneLine(example), LONGEST_EXAMPLE));
  }

  among(rows: readonly GridRow[], steps: readonly string[]): FailureGroup[] {
    const failures = rows
      .filter(({ place }) => place !== undefined)
      .flatMap(({ cells, blame }) =>
        cells.flatMap((cell, index) => {
          const isBlamed = blame === index;
          return kindsOf(steps[index] ?? "", cell, isBlamed).map((kind) => ({ kind, isBlamed }));
        }),
      );
    const groups = [...groupBy(failures, ({ kind }) => keyOf(kind))].map(([key, like]) => ({
      ...present(like[0], "failure").kind,
      count: like.length,
      lost: count(like, ({ isBlamed }) => isBlamed),
      example: this.examples.get(key) ?? "",
    }));
    return groups.sort((a, b) => b.count - a.count || b.lost - a.lost);
  }
}
