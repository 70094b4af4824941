// What was said at one step, for `trace` and the explorer alike.
import { replyText } from "../analysis/failure.js";
import type { Trace } from "../analysis/trace.js";
import { listed } from "../base/words.js";
import { withTolerance } from "../grading/outcome.js";
import { callsOf } from "../log/log-state.js";
import type { CallRecord, LoggedAttempt, LoggedSample, StepRecord } from "../log/records.js";
import { differenceTable } from "./difference-table.js";
import { type Block, paragraph, verbatim, when } from "./page.js";

export function outcomeText(sample: LoggedSample, tolerance: number): string {
  const { outcome, reason } = withTolerance(sample, tolerance);
  return reason ? `${outcome} (${reason})` : outcome;
}

const quoted = (label: string, text: string | undefined | false): Block[] =>
  text ? [paragraph(label), verbatim(text)] : [];

/** The prompt and every attempt. `caller` is the step whose calls gave the answer. */
export function exchange(trace: Trace, step: StepRecord, caller = step.step): Block[] {
  const calls = (role: CallRecord["role"], n: number | undefined): CallRecord[] =>
    callsOf(trace.records, caller, role, n);
  const asked = calls("worker", 1)[0]
    ?.messages.map(({ role, content, toolCalls, resultOf, images = [] }) => {
      const said = content === trace.document.text ? "(the document)" : replyText({ text: content, toolCalls });
      return `[${resultOf ? "tool" : role}] ${"(an image) ".repeat(images.length)}${said}`;
    })
    .join("\n");
  return [
    ...quoted("Asked:", asked),
    ...step.attempts.flatMap((attempt, at) => [
      ...quoted("Told:", at > 0 && calls("worker", attempt.n)[0]?.messages.at(-1)?.content),
      ...attemptBlocks(attempt, step.attempts.length > 1 ? ` (attempt ${at + 1})` : "", calls, trace.log.tolerance),
    ]),
    ...quoted(
      "The tools returned:",
      !step.stopped && step.by === "model" && step.output !== undefined && JSON.stringify(step.output),
    ),
  ];
}

function attemptBlocks(
  attempt: LoggedAttempt,
  which: string,
  calls: (role: CallRecord["role"], n: number | undefined) => CallRecord[],
  tolerance: number,
): Block[] {
  const { votes, message, refusal, verdict, next } = attempt;
  const replies = (votes ?? [attempt]).flatMap((sample, at) =>
    (sample.calls ?? [sample.n])
      .flatMap((n) => calls("worker", n))
      .flatMap(({ reply, messages }) => [
        ...quoted("Piece:", sample.calls && messages.at(-1)?.content),
        ...quoted("Thought:", reply.thinking),
        ...quoted(
          votes
            ? `Vote ${at + 1}${which}, ${outcomeText(sample, tolerance)}${sample.n === attempt.n ? ", kept" : ""}:`
            : `Answered${which}:`,
          replyText(reply) || "(empty)",
        ),
        ...when(reply.detail, paragraph(`The server said: ${reply.detail}`)),
      ]),
  );
  return [
    ...replies,
    ...when(message, paragraph(`${outcomeText(attempt, tolerance)}: ${message}`)),
    ...differenceTable(withTolerance(attempt, tolerance).differences ?? []),
    ...when(refusal, paragraph(`The guard refused it: ${refusal}`)),
    ...calls("verifier", verdict?.n).flatMap(({ reply }) =>
      quoted(`The verifier's verdict: ${verdict?.verdict}. It said:`, replyText(reply) || "(empty)"),
    ),
    ...when(next === "escalate", paragraph("The same failing answer twice: the loop guard ended the step.")),
  ];
}

export function stopBlocks({ stopped, ends }: StepRecord): Block[] {
  const next = ends
    ? "No labels lead on from here, so the later steps are skipped."
    : "The expected answer stands in, so that later steps are still measured.";
  return when(stopped, paragraph(`Stopped: production would have ended here. ${next}`));
}

export function ungradedBlocks({ ungraded = [] }: StepRecord): Block[] {
  return when(ungraded.length > 0, paragraph(`Not graded, for want of a truth: ${listed(ungraded)}.`));
}
