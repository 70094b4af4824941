// No hash of a chain can see every edit to its code, and a resume that kept the old grades after one would report a
// grader that no longer exists. So each logged reply is graded again before a run goes on.
import { foldLog, type RunLog, textHash } from "../analysis/run-log.js";
import type { TrialRecords } from "../analysis/trial.js";
import { SetupError } from "../base/errors.js";
import { sameJson } from "../base/json.js";
import { shellWords } from "../base/words.js";
import { onDocument } from "../chain/chain-error.js";
import { pairKeyOf } from "../documents/source.js";
import { PerfectAgent } from "../grading/perfect-agent.js";
import type { Identity } from "../log/records.js";
import { identityChanges } from "./identity.js";
import { restoreSteps } from "./logged-steps.js";
import type { Plan } from "./plan.js";

const START_AFRESH = "Choose another --out, or start again with --overwrite.";

/** For a log of this very run, made when its chain or its documents were not what they are now. */
export function staleLog(path: string, changes: readonly string[], { chainFlags }: Plan): SetupError {
  const command = shellWords(["chaingrade", "regrade", path, "--replace", ...chainFlags]);
  return new SetupError(
    [
      `${path} cannot be resumed as it is:`,
      ...changes.map((change) => `  ${change}`),
      "To score its replies again with no call of a model, run this, and then the same command as now:",
      `  ${command}`,
      `Or: ${START_AFRESH}`,
    ].join("\n"),
  );
}

function refuseOtherRun(path: string, logged: Identity, plan: Plan): void {
  const { identity } = plan.header;
  const changes = identityChanges(logged, identity);
  if (changes.length === 0) return;
  const { prompts, chainVersion, documents } = identity;
  const isSameKind = (logged.documents === null) === (documents === null);
  if (isSameKind && sameJson({ ...logged, prompts, chainVersion, documents }, identity)) {
    throw staleLog(path, changes, plan);
  }
  const lines = changes.map((change) => `  ${change}`);
  throw new SetupError([`${path} holds another run, so it cannot be resumed:`, ...lines, START_AFRESH].join("\n"));
}

/** A last answer whose document's result rests on the comparison with the absolute truth, and on no step's grade. */
interface Ending {
  document: number;
  answer: unknown;
  passed: boolean;
}

/** Reads a log, and refuses it unless this run would have written the same. */
export async function readToResume(path: string, plan: Plan): Promise<ReturnType<typeof foldLog>> {
  const endings: Ending[] = [];
  const restore = (records: TrialRecords, { documents }: RunLog): unknown[] => {
    const document = plan.source.get(records.document);
    const logged = documents.get(document.id);
    if (logged?.textHash !== textHash(document.text) || logged.pairKey !== pairKeyOf(plan.chain, document)) {
      throw staleLog(path, [`document ${document.id} is not the one in the log`], plan);
    }
    try {
      const { outputs, change } = restoreSteps(records, plan.stages, new PerfectAgent(plan.steps, document));
      if (change) throw staleLog(path, [change], plan);
      return outputs;
    } catch (error) {
      throw onDocument(document.id, error);
    }
  };
  const found = foldLog(path, {
    onRecord: (record) => record.type === "run" && refuseOtherRun(path, record.identity, plan),
    onTrial(records, { document, steps, result }, log) {
      const answer = restore(records, log).at(-1);
      const restsOnEnding = result !== "visible" && steps.some(({ outcome }) => outcome !== "success");
      if (restsOnEnding) endings.push({ document, answer, passed: result === "passed" });
    },
  });
  const { log } = found;
  if (!log) return found;
  for (const records of log.unfinished.values()) restore(records, log);
  // A tool step's output holds results, which are no part of its answer.
  for (const { document, answer, passed } of plan.steps.at(-1)?.agent.tools.length ? [] : endings) {
    const { step, expected } = (await PerfectAgent.of(plan.steps, plan.source.get(document))).last;
    // Where the absolute truth itself has moved, only a tool's result can have done it, and the log holds the old one.
    const isComparable = sameJson(expected.answer, log.documents.get(document)?.expected);
    if (isComparable && (step.compare(answer, expected.reference).length === 0) !== passed) {
      throw staleLog(path, [`the last answer on document ${document} is now graded differently`], plan);
    }
  }
  return found;
}
