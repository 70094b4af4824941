// One try of an agent, for `trace` and the explorer alike.
import type { Trace } from "../analysis/trace.js";
import { resultOfEnding } from "../analysis/trial.js";
import { canonicalJson } from "../base/json.js";
import { partsOf, trialKey } from "../log/log-state.js";
import type { LoggedEnding } from "../log/records.js";
import { differenceTable, valueText } from "./difference-table.js";
import { exchange, outcomeText } from "./exchange.js";
import { type Block, code, heading, paragraph, t, table, verbatim, when } from "./page.js";
import { whoAnswered } from "./setup-section.js";

/** Each call in the order in which it came, or only those of one step. */
export function callBlocks(trace: Trace, level: 2 | 3, only?: string): Block[] {
  const { header, tolerance } = trace.log;
  return partsOf(trace.records).flatMap(({ step, records }, index) => {
    const last = step.attempts.at(-1);
    if (!last || (only ?? step.step) !== step.step) return [];
    const model = records.calls[0]?.model;
    const words = [outcomeText(last, tolerance), model ? `answered by ${model}` : whoAnswered(header, step.step)];
    return [
      heading(level, `Call ${index + 1}, ${step.step}: ${words.filter(Boolean).join(", ")}`),
      ...exchange({ ...trace, records }, step),
      ...when(!step.unlabelled, paragraph("Expected:"), verbatim(JSON.stringify(step.expected ?? null))),
    ];
  });
}

function endingWords({ stop, differences }: LoggedEnding): string {
  return (
    stop?.message ?? differences.map(({ field, given }) => `${field || "the answer"} is ${valueText(given)}`).join("; ")
  );
}

/** The agent's answer against the absolute truth, and the replays that found the blame. */
export function endingBlocks({ log, records: { document, epoch, tried } }: Trace, level: 2 | 3): Block[] {
  if (!tried) return [];
  const { replays = [] } = log.blames.get(trialKey(document, epoch)) ?? {};
  const rows = replays.map((replay) => [
    replay.keeps === null ? "at no labelled step" : t`up to and including ${code(replay.keeps)}`,
    resultOfEnding(replay) === "passed" ? "passed" : `failed: ${endingWords(replay)}`,
  ]);
  return [
    heading(level, "The agent's answer"),
    tried.stop
      ? paragraph(`None (${tried.stop.reason}): ${tried.stop.message}`)
      : verbatim(canonicalJson(tried.answer)),
    ...differenceTable(tried.differences),
    ...when(
      rows.length > 0,
      heading(level, "Replays"),
      paragraph("The agent was run again. Every other labelled call got the right reply."),
      table(["The model's replies were kept", "The document"], rows),
    ),
  ];
}
