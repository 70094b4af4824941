import type { Trace } from "../../analysis/trace.js";
import { count, groupBy } from "../../base/lists.js";
import { clip, oneLine } from "../../base/words.js";
import { isFailure, withTolerance } from "../../grading/outcome.js";
import { valueText } from "../difference-table.js";
import type { FailureGroup, GridCell, GridRow } from "./explorer-data.js";

const LONGEST_EXAMPLE = 110;
const RIGHT_BUT_LOST = "The answer was graded right, and the document was lost here all the same.";

const keyOf = (step: string, { outcome, reason }: Pick<GridCell, "outcome" | "reason">): string =>
  JSON.stringify([step, outcome, reason]);

/** Gathers a run's like failures: those of one step, for one reason. */
export class FailureGroups {
  private readonly examples = new Map<string, string>();

  takeExamples({ log, records: { tried, steps } }: Trace): void {
    for (const { step, attempts } of tried?.calls ?? steps) {
      const last = attempts.at(-1);
      const graded = last && withTolerance(last, log.tolerance);
      if (!graded || !isFailure(graded.outcome) || this.examples.has(keyOf(step, graded))) continue;
      const own = graded.differences?.find(({ reason }) => reason === graded.reason) ?? graded.differences?.[0];
      const words = own && `${own.field || "the answer"}: ${valueText(own.given)} for ${valueText(own.expected)}`;
      this.examples.set(keyOf(step, graded), clip(oneLine(words ?? last.message ?? ""), LONGEST_EXAMPLE));
    }
  }

  among(rows: readonly GridRow[], steps: readonly string[]): FailureGroup[] {
    const failures = rows
      .filter(({ place }) => place !== undefined)
      .flatMap(({ cells, blame }) =>
        cells
          .map((cell, index) => ({ ...cell, step: steps[index] ?? "", isBlamed: blame === index }))
          .filter(({ right, isBlamed, reason }) => right === false || reason !== undefined || isBlamed),
      );
    const groups = [...groupBy(failures, (failure) => keyOf(failure.step, failure))].flatMap(([key, like]) =>
      like.slice(0, 1).map(({ step, outcome, reason }) => ({
        ...{ step, outcome, reason, count: like.length, lost: count(like, ({ isBlamed }) => isBlamed) },
        example: outcome === "success" ? RIGHT_BUT_LOST : (this.examples.get(key) ?? ""),
      })),
    );
    return groups.sort((a, b) => b.count - a.count || b.lost - a.lost);
  }
}
