// One try of an agent, for `trace` and the explorer alike.
import type { Trace } from "../../analysis/trials/trace.js";
import { resultOfEnding } from "../../analysis/trials/trial.js";
import { canonicalJson } from "../../base/json.js";
import { partsOf, type TrialRecords, trialKey } from "../../log/log-state.js";
import type { LoggedEnding, StepRecord } from "../../log/records.js";
import { differenceTable, valueText } from "../compare/difference-table.js";
import { code, heading, type Prose, paragraph, t, table, verbatim, when } from "../page/page.js";
import { whoAnswered } from "../run/setup-section.js";
import { exchange, outcomeText } from "../trace/exchange.js";

/** Each call, in the order in which it came. */
export function callsOfTry({
  log: { header, tolerance },
  records: all,
}: Trace): { title: string; step: StepRecord; records: TrialRecords }[] {
  return partsOf(all).map(({ step, records }, index) => {
    const last = step.attempts.at(-1);
    const model = records.calls[0]?.model;
    const words = [
      last && outcomeText(last, tolerance),
      model ? `answered by ${model}` : whoAnswered(header, step.step),
    ];
    return { title: `Call ${index + 1}, ${step.step}: ${words.filter(Boolean).join(", ")}`, step, records };
  });
}

export function callBlocks(trace: Trace): Prose[] {
  return callsOfTry(trace).flatMap(({ title, step, records }) => [
    heading(2, title),
    ...exchange({ ...trace, records }, step),
    ...when(!step.unlabelled, paragraph("Expected:"), verbatim(JSON.stringify(step.expected ?? null))),
  ]);
}

/** The agent's answer against the absolute truth. */
export function endingBlocks({ records: { tried } }: Trace, level: 2 | 3): Prose[] {
  if (!tried) return [];
  return [
    heading(level, "The agent's answer"),
    tried.stop
      ? paragraph(`None (${tried.stop.reason}): ${tried.stop.message}`)
      : verbatim(canonicalJson(tried.answer)),
    ...differenceTable(tried.differences),
  ];
}

function endingWords(ending: LoggedEnding): string {
  const { stop, differences } = ending;
  if (resultOfEnding(ending) === "passed") return "passed";
  return `failed: ${stop?.message ?? differences.map(({ field, given }) => `${field || "the answer"} is ${valueText(given)}`).join("; ")}`;
}

/** The replays of a failed try. The one that proves the blame is the first to fail with replies of the model's. */
export function replaysOf({
  log,
  records: { document, epoch },
}: Trace): { keeps: string | null; ending: string; isProof: boolean }[] {
  const { replays = [], blamed } = log.blames.get(trialKey(document, epoch)) ?? {};
  return replays.map((replay) => ({
    keeps: replay.keeps,
    ending: endingWords(replay),
    isProof: replay.keeps !== null && replay.keeps === blamed,
  }));
}

export function replayBlocks(trace: Trace): Prose[] {
  const rows = replaysOf(trace).map(({ keeps, ending }) => [
    keeps === null ? "at no labelled step" : t`up to and including ${code(keeps)}`,
    ending,
  ]);
  return when(
    rows.length > 0,
    heading(2, "Replays"),
    paragraph("The agent was run again. Every other labelled call got the right reply."),
    table(["The model's replies were kept", "The document"], rows),
  );
}
