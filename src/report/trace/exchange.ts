// What was said at one step, for `trace` and the explorer alike.

import { replyText } from "../../analysis/trials/failure.js";
import type { GradedAnswer } from "../../analysis/trials/graded-answers.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { listed, plural } from "../../base/words.js";
import { reasonsOf, withTolerance } from "../../grade/outcome.js";
import { callsOf } from "../../log/log-state.js";
import type { CallRecord, LoggedAttempt, LoggedSample, StepRecord } from "../../log/records.js";
import { type Prose, paragraph, type Said, verbatim, when } from "../page/page.js";
import { differenceTable } from "./difference-table.js";

export function outcomeText(sample: LoggedSample, tolerance: number): string {
  const grade = withTolerance(sample, tolerance);
  const reasons = reasonsOf(grade);
  return reasons.length > 0 ? `${grade.outcome} (${reasons.join(", ")})` : grade.outcome;
}

type LoggedReply = CallRecord["reply"];
type LoggedMessage = CallRecord["messages"][number];
type FindCalls = (role: CallRecord["role"], n: number | undefined) => CallRecord[];

const quoted = (label: string, text: string | undefined | false, said?: Said): Prose[] =>
  text ? [paragraph(label), verbatim(text, said)] : [];

/** The explorer searches the blocks that are marked as a prompt or a reply, so a label goes in a block of its own. */
function saidBlocks(
  label: string,
  { text, toolCalls = [] }: Pick<LoggedReply, "text" | "toolCalls">,
  said: Said,
): Prose[] {
  const calls = toolCalls.map((call) => `${call.name} ${JSON.stringify(call.arguments ?? {})}`).join("\n");
  return [
    paragraph(label),
    ...when(text, verbatim(text, said)),
    ...quoted("With a native tool call:", calls, said),
    ...when(!text && !calls, verbatim("(empty)")),
  ];
}

const roleOf = ({ role, resultOf }: LoggedMessage): string => (resultOf ? "tool" : role);

/** Each message as it was sent. */
function wholePrompt(label: string, messages: readonly LoggedMessage[]): Prose[] {
  return messages.flatMap((message) => {
    const { content, toolCalls, images = [] } = message;
    const withImages = images.length > 0 ? `, with ${plural(images.length, "image")}` : "";
    return saidBlocks(`${label} (${roleOf(message)}${withImages}):`, { text: content, toolCalls }, "prompt");
  });
}

/** All messages in one block, and without the document, which `trace` has printed above. */
function shortPrompt(messages: readonly LoggedMessage[], document: string): Prose[] {
  const lines = messages.map((message) => {
    const { content, toolCalls, images = [] } = message;
    const said = content === document ? "(the document)" : replyText({ text: content, toolCalls });
    return `[${roleOf(message)}] ${"(an image) ".repeat(images.length)}${said}`;
  });
  return quoted("Asked:", lines.join("\n"));
}

/** Why an answer failed. */
export function faultBlocks(attempt: LoggedAttempt, tolerance: number): Prose[] {
  return [
    paragraph(attempt.message && `${outcomeText(attempt, tolerance)}: ${attempt.message}`),
    differenceTable(withTolerance(attempt, tolerance).differences ?? []),
  ];
}

/**
 * The prompt and every attempt. A cell of the explorer stands alone, so it has every prompt whole, and for a fused step
 * the shared call. It leaves out the last attempt's faults, which it has shown above.
 */
export function exchange(trace: Trace, { step, records }: GradedAnswer, { isCell = false } = {}): Prose[] {
  const { tolerance } = trace.log;
  const { attempts } = step;
  const caller = (isCell && step.fusedInto) || step.step;
  const calls: FindCalls = (role, n) => callsOf(records, caller, role, n);
  const asked = calls("worker", 1)[0]?.messages ?? [];
  return [
    ...(isCell ? wholePrompt("Asked", asked) : shortPrompt(asked, trace.document.text)),
    ...attempts.flatMap((attempt, at) => [
      ...quoted("Told:", at > 0 && calls("worker", attempt.n)[0]?.messages.at(-1)?.content, "prompt"),
      ...replyBlocks(attempt, attempts.length > 1 ? ` (attempt ${at + 1})` : "", calls, tolerance),
      ...(isCell && at === attempts.length - 1 ? [] : faultBlocks(attempt, tolerance)),
      ...checkBlocks(attempt, calls, tolerance, isCell),
    ]),
    ...quoted(
      "The tools returned:",
      !step.stopped && step.by === "model" && step.output !== undefined && JSON.stringify(step.output),
    ),
  ];
}

const MENDED_BY = { reading: "reading it again", asking: "asking again", forcing: "a grammar" };

function replyBlocks(attempt: LoggedAttempt, which: string, calls: FindCalls, tolerance: number): Prose[] {
  const { votes } = attempt;
  return (votes ?? [attempt]).flatMap((sample, at) => {
    const outcome = outcomeText(sample, tolerance);
    const label = votes
      ? `Vote ${at + 1}${which}, ${outcome}${sample.n === attempt.n ? ", kept" : ""}:`
      : `Answered${which && `${which}, ${outcome}`}:`;
    const made = (sample.calls ?? [sample.n]).flatMap((n) => calls("worker", n));
    const asked = calls("worker", 1)[0]?.messages.at(-1)?.content;
    const replies = made.flatMap(({ reply, messages }) => {
      const last = messages.at(-1)?.content;
      // The pieces of a split are as long as each other. Any other further call goes on with the conversation.
      const isPiece = made.every((other) => other.messages.length === messages.length);
      return [
        ...quoted(isPiece ? "Piece:" : "Told:", sample.calls && (isPiece || last !== asked) && last, "prompt"),
        ...quoted("Thought:", reply.thinking, "reply"),
        ...saidBlocks(label, reply, "reply"),
        paragraph(reply.detail && `The server said: ${reply.detail}`),
      ];
    });
    return [
      ...replies,
      paragraph(
        sample.repaired &&
          `The first reply had an error (${sample.repaired.reason}), which was mended by ${MENDED_BY[sample.repaired.by]}.`,
      ),
    ];
  });
}

/** What the guard, the verifier and the loop guard made of an attempt. */
function checkBlocks(attempt: LoggedAttempt, calls: FindCalls, tolerance: number, isCell: boolean): Prose[] {
  const { refusal, verdict, next } = attempt;
  const wrongly = withTolerance(attempt, tolerance).outcome === "success" ? ", although the answer was right" : "";
  const verdictLabel = `The verifier's verdict: ${verdict?.verdict}${verdict?.verdict === "fail" ? wrongly : ""}. It said:`;
  return [
    paragraph(refusal && `The guard refused it${wrongly}: ${refusal}`),
    ...calls("verifier", verdict?.n).flatMap(({ messages, reply }) => [
      ...wholePrompt("The verifier was asked", isCell ? messages : []),
      ...saidBlocks(verdictLabel, reply, "reply"),
    ]),
    paragraph(next === "escalate" && "The same failing answer twice: the loop guard ended the step."),
  ];
}

export function stopNote({ stopped, ends }: StepRecord): Prose {
  const next = ends
    ? "No labels lead on from here, so the later steps are skipped."
    : "The expected answer stands in, so that later steps are still measured.";
  return paragraph(stopped && `Stopped: production would have ended here. ${next}`);
}

export const ungradedNote = ({ ungraded = [] }: StepRecord): Prose =>
  paragraph(ungraded.length > 0 && `Not graded, for want of a truth: ${listed(ungraded)}.`);
