import { isRated } from "../../../analysis/summary/step-summary.js";
import { summarize } from "../../../analysis/summary/summary.js";
import { documentStates } from "../../../analysis/trials/graded-documents.js";
import { answersAt, type Trial } from "../../../analysis/trials/trial.js";
import { canonicalJson, jsonText } from "../../../base/json.js";
import { groupBy, present } from "../../../base/lists.js";
import { clip, plural } from "../../../base/words.js";
import type { DocumentSettings } from "../../../documents/settings.js";
import { documentSource } from "../../../documents/source.js";
import { CHECKED_DOCS, type CheckReport, HARDLY_VARIES } from "../../../grade/check-report.js";
import { trialKey } from "../../../log/log-state.js";
import type { Subject } from "../../../run/plan.js";
import { runOnMock } from "../../../run/run.js";
import { runSettings } from "../../../run/settings.js";
import type { Agent } from "../define-agent.js";

const MOST_NAMED = 5;

/** Runs an agent twice on right replies, with no model. A call without a label gets a placeholder. */
export async function checkAgent(
  agent: Agent,
  subject: Subject,
  asked: DocumentSettings,
  signal: AbortSignal,
): Promise<CheckReport> {
  const isOpen = (asked.docs ?? asked.sample ?? asked.only) === undefined;
  const docs = isOpen ? Math.min(CHECKED_DOCS, documentSource(agent, asked).size ?? Infinity) : asked.docs;
  const log = await runOnMock(subject, runSettings.parse({ ...asked, docs, epochs: 2, replay: false }), signal);
  signal.throwIfAborted();
  const summary = summarize(log);
  const documents = [...documentStates(log).graded.values()];

  // A last step of free text, such as a note to the customer, is taken to do no harm if other documents pass with it.
  const isHarmlessLastStep = (index: number, { steps }: Trial): boolean =>
    !Object.values(agent.definition.steps ?? {})[index]?.schema &&
    steps.findLastIndex(isRated) >= 0 &&
    steps.findLastIndex(isRated) < index &&
    documents.flat().some((other) => other.result === "passed" && other.steps[index]?.outcome === "unlabelled");
  const restsOnLabels = (trial: Trial): boolean =>
    trial.steps.every((step, index) => answersAt(step).every(isRated) || isHarmlessLastStep(index, trial));
  const failed = log.failedEndings
    .filter(({ epoch }) => epoch === 1)
    .map(({ document, stop, differences: [first] }) => {
      const how =
        stop?.message ??
        `${first?.field || "its answer"} is ${clip(jsonText(first?.given), 60)}, and the label ${clip(jsonText(first?.expected), 60)}.`;
      const isFair = restsOnLabels(present(log.trials.get(trialKey(document, 1)), "try"));
      return { isFair, words: `Document ${log.nameOf(document)}: ${how}` };
    });
  const some = (found: typeof failed, advice: string): string[] =>
    found.length === 0
      ? []
      : [
          ...found.slice(0, MOST_NAMED).map(({ words }) => words),
          `${plural(found.length, "document")} failed ${advice}`,
        ];
  const requestsOf = ({ steps }: Trial): string => steps.map(({ exchange }) => exchange).join();
  const varying = documents.find((tries) => new Set(tries.map(requestsOf)).size > 1)?.[0];
  const [commonest = []] = [
    ...groupBy(log.documents.values(), ({ expected }) => canonicalJson(expected)).values(),
  ].sort((a, b) => b.length - a.length);

  const checks = [
    {
      name: "the agent passes on right replies",
      faults: some(
        failed.filter(({ isFair }) => isFair),
        "with every labelled reply right. Either a label is wrong, or the agent's own code is.",
      ),
      warnings: some(
        failed.filter(({ isFair }) => !isFair),
        "where an unlabelled call got a placeholder, which may be why.",
      ),
    },
    {
      name: "each right reply is graded right",
      faults: [...log.failures.values()].flatMap(({ step, document, outcome, message }) =>
        log.header.unlabelled?.includes(step)
          ? []
          : `${step}: its own right reply is a ${outcome} on document ${log.nameOf(document)}. ${message ?? "Check its compare."}`,
      ),
      warnings: [],
    },
    {
      name: "each call has its step",
      faults: [],
      warnings: [
        ...Object.keys(agent.definition.steps ?? {}).flatMap((step, index) =>
          summary.steps[index]?.cost.calls ? [] : `No call matched ${step}. Check its match.`,
        ),
        ...((agent.definition.steps && summary.agent?.openings) || []).map(
          ({ text }) => `No step matches the calls that start ${JSON.stringify(text)}.`,
        ),
      ],
    },
    {
      name: "the agent's requests repeat",
      faults: [],
      warnings: varying
        ? [
            `On document ${log.nameOf(varying.document)} it made other requests the second time. A clock or a random id in a prompt defeats the cache, a resume and blame.`,
          ]
        : [],
    },
    {
      name: "a constant answer fails",
      faults: [],
      warnings:
        documents.length > 1 && commonest.length >= HARDLY_VARIES * documents.length
          ? [
              `Always answering ${clip(jsonText(commonest[0]?.expected), 80)} passes on ${commonest.length} of ${documents.length} documents.`,
            ]
          : [],
    },
  ];
  return { passed: checks.every(({ faults }) => faults.length === 0), documents: log.planned.docs, checks };
}
