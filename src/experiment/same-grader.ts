import { type RunLog, textHash } from "../analysis/run-log.js";
import { callsOf, type TrialRecords } from "../analysis/trial.js";
import { sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import type { AgentStep, Answers } from "../chain/agent-step.js";
import { onDocument } from "../chain/chain-error.js";
import { gradeDifferences, isVisible } from "../grading/outcome.js";
import type { StepRecord } from "../log/records.js";
import { pairKeyOf } from "./document-source.js";
import type { Plan } from "./plan.js";

/** What later steps saw of a logged step. The schema puts its keys back in order, in case a tool has sorted the log's. */
export function loggedOutput({ output, attempts }: StepRecord, step: AgentStep): unknown {
  const value = output ?? attempts.at(-1)?.answer;
  return (step.tools.length === 0 && step.parse(value).data) || value;
}

/**
 * What the chain, as it is now, would make differently of a logged trial. No hash of a chain can see every edit
 * to its code, and a resume that kept the old grades after one would report a grader that no longer exists.
 */
export function changeSince(records: TrialRecords, documents: RunLog["documents"], plan: Plan): string | undefined {
  const document = plan.source.get(records.document);
  const logged = documents.get(document.id);
  if (logged?.textHash !== textHash(document.text) || logged.pairKey !== pairKeyOf(plan.chain, document)) {
    return `document ${document.id} is not the one in the log`;
  }
  try {
    let answers: Answers = {};
    for (const [index, record] of records.steps.entries()) {
      const { agent: step, expect } = present(plan.steps[index], "step");
      const input = step.input(document.text, answers);
      const expected = expect(input, document.truth);
      const { outcome, answer } = present(record.attempts.at(-1), "attempt");
      const asked = callsOf(records, step.name, "worker", 1)[0]?.messages.at(-1)?.content;
      const isAlone = plan.units.some(({ steps }) => steps.length === 1 && steps[0] === step);
      const where = `${step.name} on document ${document.id}`;
      if (isAlone && asked !== undefined && asked !== step.data(input)) return `the prompt of ${where} has changed`;
      if (!sameJson(expected.answer, record.expected)) return `the right answer to ${where} has changed`;
      if (!isVisible(outcome) && gradeDifferences(step.compare(answer, expected.reference)).outcome !== outcome) {
        return `the answer to ${where} is now graded differently`;
      }
      answers = { ...answers, [step.name]: loggedOutput(record, step) };
    }
    return undefined;
  } catch (error) {
    throw onDocument(document.id, error);
  }
}
