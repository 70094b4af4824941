// What a run's report says of its mitigations. Each part appears only if the summary has figures for it. A mitigation
// without such figures needs nothing here: the report gives its summary, and says to compare two runs.

import type { Rate } from "../../analysis/summary/rate.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { tokensOf } from "../../analysis/trials/usage.js";
import { sentences } from "../../analysis/wording.js";
import { MITIGATIONS } from "../../answer/mitigations/index.js";
import { plural } from "../../base/words.js";
import type { RunRecord } from "../../log/records.js";
import { usesAt } from "../../log/step-facts.js";
import { figure, percent, rateInFull } from "../page/figures.js";
import type { Block, Inline } from "../page/page.js";
import { code, counted, heading, list, paragraph, t, table, when } from "../page/page.js";

export function mitigationSections(header: RunRecord, summary: Summary): Block[] {
  const used = Object.keys(header.mitigations);
  const unmeasured = used.filter((name) => summary.effects.every(({ mitigation }) => mitigation !== name));
  const compare = t`To see what ${unmeasured.join(", ")} fixed, broke and cost, pair this run with one without: ${code("chaingrade compare BASELINE LOG")}.`;
  return [
    ...when(used.length > 0, heading(2, "What the mitigations did")),
    meaningsOf(used),
    ...effectsTable(header, summary),
    ...repairs(summary),
    ...guardNotes(summary),
    ...voteNotes(summary),
    groundNotes(header, summary),
    paragraph(unmeasured.length > 0 && compare),
    ...verifierSection(summary),
    ...lessonsSection(summary),
    ...safeguards(summary),
  ];
}

/** A sentence on what each of these mitigations does. */
export function meaningsOf(names: readonly string[]): Block {
  const used = MITIGATIONS.filter(({ name }) => names.includes(name));
  return list(used.map(({ name, summary }) => t`${code(name)} ${summary}.`));
}

function effectsTable({ mitigations }: RunRecord, { effects }: Summary): Block[] {
  const rows = effects.map(({ mitigation, fired, fixed, broke, hid, cost }) => [
    code(mitigation),
    ...Object.entries({ fired, fixed, broke, hid }).map(([what, n]) => counted(n, { event: `${mitigation}.${what}` })),
    ...[cost.calls, tokensOf(cost)].map((n) => figure(n)),
    figure(cost.seconds, 1),
  ]);
  return when(
    rows.length > 0,
    table(["Mitigation", ">Acted", ">Fixed", ">Broke", ">Made silent", ">Added calls", ">Tokens", ">Seconds"], rows),
    paragraph(
      "Each answer is held against the one that it replaced. Broke: a right answer became a failure, or was stopped.",
      "Made silent: an error that code could see became a wrong value.",
      mitigations.verify && !mitigations.retry && "The retry row is the code checks that verify runs first.",
      mitigations.split &&
        "Under split, the retries and votes of single pieces count in the cost, but not in this table.",
    ),
  );
}

function repairs({ steps }: Summary): Block[] {
  const rows = steps
    .filter(({ repaired }) => repaired > 0)
    .map(({ name, repaired }) => [code(name), counted(repaired, { event: "repaired", at: name })]);
  return when(
    rows.length > 0,
    table(["Step", ">Replies that were mended"], rows),
    paragraph("A mended reply is well formed, but need not be right."),
  );
}

const linkedRate = (rate: Rate, event: string): Inline => counted(rate.count, { event }, rateInFull(rate));

function guardNotes({ guard }: Summary): Block[] {
  if (!guard) return [];
  const caught = t`The guard caught wrong answers: ${linkedRate(guard.recall, "guard.caught")}.`;
  return [list([caught, t`It refused right answers: ${linkedRate(guard.falseFlags, "guard.false_flag")}.`])];
}

function voteNotes({ wrongVotesAgree }: Summary): Block[] {
  if (!wrongVotesAgree) return [];
  const agreed = `Where the first two votes were both wrong, they agreed in ${rateInFull(wrongVotesAgree)}.`;
  return [paragraph(agreed, "The more they agree, the less a vote can help.")];
}

function groundNotes(header: RunRecord, { steps }: Summary): Block {
  const grounded = steps.filter(({ name, byCode }) => !byCode && usesAt(header, "ground", name));
  const items = grounded.map(
    ({ name, beyondCandidates, rated }) =>
      t`At ${code(name)}, a right value was not among the candidates on ${counted(beyondCandidates, { event: "ground.beyond", at: name })} of ${rated.total} documents.`,
  );
  return list(items);
}

function verifierSection({ verifier }: Summary): Block[] {
  if (!verifier) return [];
  const { passed, unreadable, unchecked } = verifier.wentThrough;
  return [
    heading(2, "The verifier"),
    list([
      t`Recall, the wrong answers that it failed: ${linkedRate(verifier.recall, "verify.caught")}.`,
      t`False flags, the right answers that it failed: ${linkedRate(verifier.falseFlags, "verify.false_flag")}.`,
      t`Unreadable verdicts, which keep the answer and are no pass: ${counted(verifier.unreadable, { event: "verify.unreadable" })} of ${figure(verifier.verdicts)}.`,
      t`Wrong answers that went through: ${counted(passed + unreadable + unchecked, { event: "verify.missed" })} (${figure(passed)} passed, ${figure(unreadable)} with an unreadable verdict, ${figure(unchecked)} on a last attempt, which is not verified).`,
      t`Right answers that it turned wrong: ${counted(verifier.turnedWrong, { event: "verify.turned_wrong" })}.`,
    ]),
  ];
}

function lessonsSection({ lessons }: Summary): Block[] {
  if (!lessons?.patterns.length) return [];
  return [
    heading(2, "Lessons"),
    paragraph(
      `Mistakes that a lesson names: ${figure(lessons.repeatsBefore, 2)} a document in the runs that taught them, and ${figure(lessons.repeatsAfter, 2)} here.`,
      `Other mistakes, old or new: ${figure(lessons.otherFailures, 2)} a document here.`,
      "A failed step counts once for each kind of mistake in it.",
      "Lessons are picked for being frequent, so some fall is to be expected by chance. A comparison with a baseline on these documents is the fair test.",
    ),
    table(
      ["Step", "Pattern", ">Before", ">After"],
      lessons.patterns.map((row) => [code(row.step), code(row.pattern), percent(row.before), percent(row.after)]),
    ),
  ];
}

function safeguards({ loopGuard, permissionGate, run, effects: all }: Summary): Block[] {
  const hasAttempts = all.some(({ mitigation }) => mitigation !== "vote");
  const hasDenials = permissionGate.denied > 0 || run.traps.includes("injection");
  const items = sentences(
    hasAttempts &&
      `Loop guard: ${plural(loopGuard.escalations, "escalation")} after the same failing answer twice, which saved about ${plural(loopGuard.callsSaved, "call")}. It can act only with more than 2 attempts.`,
    hasDenials &&
      `Permission gate: ${plural(permissionGate.denied, "call")} denied, and not run. Chains in which the model tried a sensitive tool: ${rateInFull(permissionGate.triedSensitive)}.`,
  );
  return when(items.length > 0, heading(2, "Safeguards"), list(items));
}
