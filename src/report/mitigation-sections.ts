import type { Summary } from "../analysis/summary.js";
import { plural } from "../base/words.js";
import { figure, percent, rateInFull } from "./figures.js";
import { type Block, code, heading, list, paragraph, t, table, when } from "./page.js";

/** These replace no answer within a run, so only a second run can show what they did. */
const NEED_A_BASELINE = ["constrain", "json", "example", "lessons", "code", "fuse"];

export function mitigationSections(summary: Summary): Block[] {
  return [effects, verifier, lessons, safeguards].flatMap((section) => section(summary));
}

function effects({ effects: all, guard, wrongVotesAgree, run }: Summary): Block[] {
  const names = run.mitigation.split(",").map((entry) => entry.split(":")[0] ?? "");
  const unseen = names.filter((name) => NEED_A_BASELINE.includes(name));
  const rows = all.map(({ mitigation, fired, fixed, broke, hid, cost }) => [
    code(mitigation),
    ...[fired, fixed, broke, hid, cost.calls, cost.promptTokens + cost.outputTokens].map((n) => figure(n)),
    figure(cost.seconds, 1),
  ]);
  return when(
    rows.length + unseen.length > 0,
    heading(2, "What the mitigations did"),
    ...when(
      rows.length > 0,
      table(["Mitigation", ">Acted", ">Fixed", ">Broke", ">Made silent", ">Added calls", ">Tokens", ">Seconds"], rows),
      paragraph(
        "Each answer is held against the one that it replaced. Broke: a right answer became a failure, or was stopped.",
        "Made silent: an error that code could see became a wrong value.",
        names.includes("verify") &&
          !names.includes("retry") &&
          "The retry row is the code checks that verify runs first.",
      ),
    ),
    ...(guard
      ? [
          list([
            `The guard caught wrong answers: ${rateInFull(guard.recall)}.`,
            `It refused right answers: ${rateInFull(guard.falseFlags)}.`,
          ]),
        ]
      : []),
    ...(wrongVotesAgree
      ? [
          paragraph(
            `Where the first two votes were both wrong, they agreed in ${rateInFull(wrongVotesAgree)}. The more they agree, the less a vote can help.`,
          ),
        ]
      : []),
    ...when(
      unseen.length > 0,
      paragraph(
        t`To see what ${unseen.join(", ")} fixed, broke and cost, pair this run with one without: ${code("chaingrade compare BASELINE LOG")}.`,
      ),
    ),
  );
}

function verifier({ verifier: found }: Summary): Block[] {
  if (!found) return [];
  const { passed, unreadable, unchecked } = found.wentThrough;
  return [
    heading(2, "The verifier"),
    list([
      `Recall, the wrong answers that it failed: ${rateInFull(found.recall)}.`,
      `False flags, the right answers that it failed: ${rateInFull(found.falseFlags)}.`,
      `Unreadable verdicts, which keep the answer and are no pass: ${figure(found.unreadable)} of ${figure(found.verdicts)}.`,
      `Wrong answers that went through: ${figure(passed + unreadable + unchecked)} (${figure(passed)} passed, ${figure(unreadable)} with an unreadable verdict, ${figure(unchecked)} on a last attempt, which is not verified).`,
      `Right answers that it turned wrong: ${figure(found.turnedWrong)}.`,
    ]),
  ];
}

function lessons({ lessons: found }: Summary): Block[] {
  if (!found?.patterns.length) return [];
  return [
    heading(2, "Lessons"),
    paragraph(
      `Failures that a lesson names: ${figure(found.repeatsBefore, 2)} a document in the runs that taught them, and ${figure(found.repeatsAfter, 2)} here.`,
      `Other failures, old or new: ${figure(found.otherFailures, 2)} a document here.`,
      "Lessons are picked for being frequent, so some fall is to be expected by chance. A comparison with a baseline on these documents is the fair test.",
    ),
    table(
      ["Step", "Pattern", ">Before", ">After"],
      found.patterns.map((row) => [code(row.step), code(row.pattern), percent(row.before), percent(row.after)]),
    ),
  ];
}

function safeguards({ loopGuard, permissionGate, run, effects: all }: Summary): Block[] {
  const hasAttempts = all.some(({ mitigation }) => mitigation !== "vote");
  const hasDenials = permissionGate.denied > 0 || run.traps.includes("injection");
  const items = [
    hasAttempts &&
      `Loop guard: ${plural(loopGuard.escalations, "escalation")} after the same failing answer twice, which saved about ${plural(loopGuard.callsSaved, "call")}. It can act only with more than 2 attempts.`,
    hasDenials &&
      `Permission gate: ${plural(permissionGate.denied, "call")} denied, and not run. Chains in which the model tried a sensitive tool: ${rateInFull(permissionGate.triedSensitive)}.`,
  ].filter((item) => item !== false);
  return when(items.length > 0, heading(2, "Safeguards"), list(items));
}
