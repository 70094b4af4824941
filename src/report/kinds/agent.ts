// What reports say only of an agent.

import { stepAt } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import { endingOf } from "../../analysis/trials/graded-answers.js";
import type { Trace } from "../../analysis/trials/trace.js";
import { answersAt, resultOfEnding } from "../../analysis/trials/trial.js";
import { withFullStop } from "../../analysis/wording.js";
import { canonicalJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { clip, listed, plural } from "../../base/words.js";
import { OUTCOMES } from "../../grade/outcome.js";
import { trialKey } from "../../log/log-state.js";
import type { LoggedEnding } from "../../log/records.js";
import type { Timeline } from "../html/explorer-data.js";
import { figure, NO_DATA } from "../page/figures.js";
import type { Block, Prose } from "../page/page.js";
import { code, counted, heading, paragraph, t, table, verbatim, when } from "../page/page.js";
import { reasonTable } from "../run/reasons.js";
import { differenceTable, valueText } from "../trace/difference-table.js";
import type { KindReport } from "./kind.js";

export const agent: KindReport = {
  name: "Agent",
  hashed: "code",
  howGraded:
    "Each call is graded on what the agent asked, so one mistake is charged once. A step's outcome on a document is that of its worst call.",
  howBlamed:
    "Each failed document was run again, with right replies in the model's place. It is blamed on the first step whose own replies still lose it.",
  whyUnlabelled: "a call with no label, or the agent's own code",
  visibleFailures: () => "ended in an error or at a limit",
  nextToTry: (fixes) =>
    fixes.length > 0
      ? `Worth testing there: ${fixes.join(", ")}.`
      : "Reword its prompt, give it a larger model in a set-up, or give it a schema for the mitigations to use.",
  howRaced: () =>
    "Each option is first given to every step, and then each step tries the others. The one that loses the fewest documents wins, and of equals the one with the fewest failed calls. A tie goes to the earlier option in a fixed order: each model as you listed it, from the mitigations that cost least to those that add calls.",
  howToSearchAgain: "offer it --instructions",
  howToShip: "serve this set-up to your agent",
  // The grader finds an answer inside prose, but an agent's own parser often cannot.
  furtherAdvice: ({ dugOut, untried }, { endToEnd }) =>
    dugOut > 0 &&
    endToEnd.visible > 0 &&
    untried.includes("constrain") &&
    `On ${plural(dugOut, "document")} its reply had text around the answer. If that breaks the agent's parser, test constrain.`,
  briefSections: (summary) => [...errorsByStep(summary), commonestStop(summary)],
  sections: (summary) => [
    ...outcomesByCall(summary),
    ...errorsByStep(summary),
    ...foundSteps(summary),
    ...stops(summary),
  ],
  answerLabel: (n) => `Call ${n},`,
  traceEnding: (trace) => [...agentAnswer(trace, 2), ...replayTable(trace)],
  howItWasLost(trace, index) {
    const calls = answersAt(stepAt(present(trace.trial, "trial"), index));
    const hasProse = calls.some(({ attempts }) => attempts.at(-1)?.dugOut);
    const flaw = hasProse ? "has text around the answer" : "is not word for word the expected one";
    const proof = replaysOf(trace).find(({ isProof }) => isProof);
    const effect =
      proof && ` The agent passed with the expected reply, and with this one it ${withFullStop(proof.ending)}`;
    return `The reply is graded right, but ${flaw}.${effect ?? ""}`;
  },
  whySkipped({ records }) {
    const { stop } = endingOf(records);
    if (!stop) return "This step was skipped: the agent gave its answer without a call that matches it.";
    return withFullStop(
      `This step was skipped: the agent made no call that matches it before it ended (${stop.reason}): ${stop.message}`,
    );
  },
};

function foundSteps({ agent }: Summary): Block[] {
  const rows = (agent?.found ?? []).map(({ step, opening = NO_DATA, tools = NO_DATA, after }) => [
    code(step),
    after ? t`the result of ${code(after)}` : "the user's turn",
    clip(tools.replaceAll(",", ", "), 80),
    clip(opening, 120),
  ]);
  const openings =
    agent?.openings.map(({ text, calls }) => [code(`match: ${JSON.stringify(text)}`), figure(calls)]) ?? [];
  const lead = t`These calls match no step of a definition. To label them, paste how they start into its ${code("steps")}:`;
  return [
    ...when(rows.length > 0, heading(2, "Steps that were found"), table(["Step", "Follows", "Tools", "Opening"], rows)),
    ...when(openings.length > 0, paragraph(lead), table(["Opening", ">Calls"], openings)),
  ];
}

/** What can be said without a label: which errors the agent got over, and where its other failures ended. */
function errorsByStep({ steps, agent }: Summary): Block[] {
  const rows = steps
    .filter(({ errors }) => errors.recovered + errors.fatal > 0)
    .map(({ name, errors }) => [
      code(name),
      counted(errors.recovered, { event: "call.recovered", at: name }),
      counted(errors.fatal, { event: "call.fatal", at: name }),
    ]);
  const ends = agent?.endedAt.map(({ step, documents }) => `${step} on ${plural(documents, "document")}`) ?? [];
  return [
    ...when(
      rows.length > 0,
      table(["Calls with a format or tool error", ">Recovered from", ">Never recovered from"], rows),
    ),
    paragraph(ends.length > 0 && `Where no step is blamed, the agent's last call was at ${listed(ends)}.`),
  ];
}

function commonestStop({ agent }: Summary): Block {
  const [stop] = agent?.stops ?? [];
  const example = clip(stop?.example ?? "", 300);
  return paragraph(stop && `On ${plural(stop.count, "document")} the agent gave no answer, as in: ${example}`);
}

function stops({ agent }: Summary): Block[] {
  const reasons = reasonTable(agent?.stops ?? [], (stop) => ({ stop }));
  return when(agent?.stops.length, heading(2, "Where the agent gave no answer"), reasons);
}

function outcomesByCall({ steps }: Summary): Block[] {
  const outcomes = [...OUTCOMES, "unlabelled" as const];
  const rows = steps.map(({ name, byCall }) => [
    code(name),
    ...outcomes.map((outcome) => counted(byCall[outcome], { event: `call.${outcome}`, at: name })),
  ]);
  return [heading(2, "Outcomes by call"), table(["Step", ">Right", ">Format", ">Tool", ">Wrong", ">Unlabelled"], rows)];
}

/** The agent's answer against the absolute truth. */
export function agentAnswer({ records: { tried } }: Trace, level: 2 | 3): Prose[] {
  if (!tried) return [];
  const { stop, answer, differences } = tried;
  const result = stop ? paragraph(`None (${stop.reason}): ${stop.message}`) : verbatim(canonicalJson(answer));
  return [heading(level, "The agent's answer"), result, differenceTable(differences)];
}

function endingWords(ending: LoggedEnding): string {
  const { stop, differences } = ending;
  if (resultOfEnding(ending) === "passed") return "passed";
  return `failed: ${stop?.message ?? differences.map(({ field, given }) => `${field || "the answer"} is ${valueText(given)}`).join("; ")}`;
}

/** The replays of a failed try. The first that fails with the model's own replies proves the blame. */
export function replaysOf({ log, records: { document, epoch } }: Trace): Timeline["replays"] {
  const { replays = [], blamed } = log.blames.get(trialKey(document, epoch)) ?? {};
  return replays.map((replay) => ({
    keeps: replay.keeps,
    ending: endingWords(replay),
    isProof: replay.keeps !== null && replay.keeps === blamed,
  }));
}

function replayTable(trace: Trace): Prose[] {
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
