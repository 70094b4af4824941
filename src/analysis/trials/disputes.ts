import { canonicalJson, isRecord, sameJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { trialKey } from "../../log/log-state.js";
import type { RunRecord } from "../../log/records.js";
import { programFacts, usesAt } from "../../log/step-facts.js";
import { twinsOf } from "../compare/pairing.js";
import { isRated } from "../summary/step-summary.js";
import type { RunLog } from "./run-log.js";
import type { Trial } from "./trial.js";

/** What two runs' graders are shown to disagree on. A difference there would be the graders', and not the runs'. */
export interface Dispute {
  /** They disagree on which documents pass. */
  endToEnd: boolean;
  steps: string[];
  /** The first disagreement that was found, in words. */
  example: string;
}

interface Disagreement {
  endToEnd: boolean;
  steps: readonly string[];
  words: string;
}

/** Null where nothing in the two logs shows that their graders differ. They must be of the same documents. */
export function disputeOf(a: RunLog, b: RunLog): Dispute | null {
  const found = [...otherTruths(a, b), ...otherGrades(a, b), ...otherProbes(a, b)];
  const first = found.find(({ endToEnd }) => endToEnd) ?? found[0];
  if (!first) return null;
  const disputed = new Set(found.flatMap(({ steps }) => steps));
  return { endToEnd: first.endToEnd, steps: a.header.steps.filter((step) => disputed.has(step)), example: first.words };
}

function otherTruths(a: RunLog, b: RunLog): Disagreement[] {
  const [id] =
    [...twinsOf(a, b)].find(([id, twin]) =>
      contradicts(a.documents.get(id)?.expected, b.documents.get(twin)?.expected),
    ) ?? [];
  const words = `document ${a.nameOf(id ?? 0)} has another right answer in each`;
  return id === undefined ? [] : [{ endToEnd: true, steps: a.header.steps, words }];
}

/** A field that only one of them has is a change of the answer's form, and lists may be in any order. */
function contradicts(a: unknown, b: unknown): boolean {
  if (a === undefined || b === undefined) return false;
  if (isRecord(a) && isRecord(b)) return Object.keys(a).some((key) => contradicts(a[key], b[key]));
  if (!Array.isArray(a) || !Array.isArray(b)) return canonicalJson(a) !== canonicalJson(b);
  return a.length !== b.length || a.some((entry) => b.every((other) => contradicts(entry, other)));
}

/** All that can make another answer of a step's reply before it is graded. */
function readingAt(header: RunRecord, step: string): unknown[] {
  const { options, pool } = header.identity.steps?.[step] ?? {};
  const [repairs, copies, locates] = ["repair", "copy", "locate"].map((name) => usesAt(header, name, step));
  return [repairs, copies, locates, options?.copied, locates && pool];
}

function otherGrades(a: RunLog, b: RunLog): Disagreement[] {
  const twins = twinsOf(a, b);
  const haveFixedOrder = [a, b].every(({ header }) => programFacts(header).hasFixedOrder);
  const readAlike = a.header.steps.map((step) => sameJson(readingAt(a.header, step), readingAt(b.header, step)));
  return [...a.trials.values()].flatMap((trial) => {
    const twin = twins.get(trial.document) ?? 0;
    const other = b.trials.get(trialKey(twin, trial.epoch));
    if (!other || a.documents.get(trial.document)?.textHash !== b.documents.get(twin)?.textHash) return [];
    const name = a.nameOf(trial.document);
    return haveFixedOrder
      ? gradesOfSameReplies(trial, other, a.header.steps, readAlike, name)
      : gradesOfSameResult(trial, other, name);
  });
}

/** An agent's own code may make another result of the same replies. Only the same result must get the same grade. */
function gradesOfSameResult(a: Trial, b: Trial, name: string): Disagreement[] {
  const resultsDiffer = [a, b].every(({ result }) => result !== "visible") && a.result !== b.result;
  const words = `the same answer passes document ${name} in one and fails it in the other`;
  return resultsDiffer && a.ending?.answer === b.ending?.answer ? [{ endToEnd: true, steps: [], words }] : [];
}

/** As long as two tries have had the same prompts and replies, and read them alike, one grader gives them the same grades. */
function gradesOfSameReplies(
  a: Trial,
  b: Trial,
  names: readonly string[],
  readAlike: readonly boolean[],
  name: string,
): Disagreement[] {
  const found: Disagreement[] = [];
  const resultsDiffer = (a.result === "passed") !== (b.result === "passed");
  for (const [index, step] of a.steps.entries()) {
    const other = b.steps[index];
    if (!readAlike[index] || other?.exchange !== present(step.exchange, "hash of an exchange")) return found;
    const onlyOneStopped = step.stopped !== other.stopped;
    if (step.outcome !== other.outcome && isRated(step) && isRated(other)) {
      const words = `the same reply to ${names[index]} on document ${name} is a ${step.outcome} in one and a ${other.outcome} in the other`;
      found.push({ endToEnd: onlyOneStopped && resultsDiffer, steps: names.slice(index, index + 1), words });
    }
    if (onlyOneStopped) return found;
  }
  const words = `the same replies pass document ${name} in one and fail it in the other`;
  return resultsDiffer && a.steps.length === b.steps.length ? [...found, { endToEnd: true, steps: [], words }] : found;
}

/** Each run logs how its grader scores a fixed set of near misses, so a difference shows even if no reply hits it. */
function otherProbes(a: RunLog, b: RunLog): Disagreement[] {
  return Object.entries(a.grader ?? {}).flatMap(([step, { right, wrong }]) => {
    const other = b.grader?.[step];
    const differ =
      right.some((miss) => other?.wrong.includes(miss)) || wrong.some((miss) => other?.right.includes(miss));
    const words = `${step} takes an answer as right in one that it takes as wrong in the other`;
    return differ ? [{ endToEnd: step === a.header.steps.at(-1), steps: [step], words }] : [];
  });
}
