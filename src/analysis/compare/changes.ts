// What was set up differently in two runs. A verdict is about all of that together.
import { fingerprint } from "../../base/json.js";
import { groupBy } from "../../base/lists.js";
import { clipApart, oneLine } from "../../base/words.js";
import type { RunRecord } from "../../log/records.js";
import { modelAt, settingsAt, verifierAt } from "../../log/step-facts.js";
import type { RunLog } from "../trials/run-log.js";

export interface Change {
  setting: string;
  /** Null where it holds for the whole run. */
  steps: string[] | null;
  baseline: string;
  candidate: string;
}

/** A setting that is undefined has no meaning in that run, as a temperature has none where code does the step. */
type Settings = Record<string, unknown>;

const NONE = "none";
const LONGEST_PROMPT = 100;

function ofRun({ header: { identity, steps, params }, planned }: RunLog): Settings {
  const { chain, chainVersion, seed, traps, items, lessons, server, mock, agent } = identity;
  return {
    ...{ chain, "chain version": chainVersion, steps: steps.join(", "), parameters: params?.join(", ") || NONE },
    ...{ seed, traps: traps.join(", ") || NONE, items: items ?? "default", epochs: planned.epochs },
    ...{ lessons: lessons ?? NONE, server: server ?? undefined },
    "injected faults": mock
      ? mock.injections.map(({ step, fault, rate }) => `${step}=${fault}@${rate}`).join(", ") || NONE
      : undefined,
    "mock's recall": mock?.recall,
    "mock's false flags": mock?.falseFlags,
    "most calls": agent?.limits.calls,
    "most seconds": agent?.limits.seconds,
  };
}

function atStep(header: RunRecord, step: string, other: RunRecord): Settings {
  const { identity, mitigations } = header;
  const own = Object.keys(mitigations).filter((name) => mitigations[name]?.includes(step));
  const mitigation = own.sort().join(",") || NONE;
  const model = modelAt(header, step);
  if (!model) return { mitigation };
  const { sampling, tools, attempts } = settingsAt(header, step);
  const { options, example } = identity.steps?.[step] ?? { options: { votes: identity.votes ?? undefined } };
  const agentOptions = (of: RunRecord) => of.identity.agent?.options[step] ?? {};
  const agentsOwn = Object.fromEntries(Object.keys(agentOptions(other)).map((key) => [key, "the agent's own"]));
  return {
    model: model.name,
    weights: model.name === modelAt(other, step)?.name ? model.digest?.slice(0, 12) : undefined,
    mitigation,
    verifier: own.includes("verify") ? (verifierAt(header, step) ?? model).name : undefined,
    ...(identity.agent ? { ...agentsOwn, ...agentOptions(header) } : { ...sampling, tools }),
    ...{ attempts, ...options },
    "worked examples": own.includes("example") ? (example ? fingerprint(example, 8) : "the chain's") : undefined,
  };
}

function between(a: Settings, b: Settings): Omit<Change, "steps">[] {
  return Object.keys(a)
    .filter(
      (setting) => a[setting] !== undefined && b[setting] !== undefined && String(a[setting]) !== String(b[setting]),
    )
    .map((setting) => ({ setting, baseline: String(a[setting]), candidate: String(b[setting]) }));
}

/** A mitigation rewords a prompt too, so the words are held against each other only where their source has changed. */
function promptChanges(a: RunLog, b: RunLog, steps: readonly string[]): Change[] {
  const [before, after] = [a.header.identity, b.header.identity];
  const isEdited = before.prompts !== after.prompts;
  const reworded = steps.flatMap((step): Change[] => {
    const [own, other] = [a.instructions.get(step), b.instructions.get(step)];
    // An agent may read its prompts from anywhere, so its hash does not cover them.
    const mayDiffer =
      isEdited ||
      before.agent !== undefined ||
      before.steps?.[step]?.instructions !== after.steps?.[step]?.instructions;
    if (!mayDiffer || !own || !other || own.text === other.text) return [];
    // An agent may write its document into its instructions.
    if (before.agent && own.document !== other.document) return [];
    const [baseline, candidate] = clipApart(oneLine(own.text), oneLine(other.text), LONGEST_PROMPT);
    return [{ setting: "prompt", steps: [step], baseline, candidate }];
  });
  if (reworded.length > 0 || !isEdited) return reworded;
  const setting = before.agent ? "agent's code (hash)" : "prompts (hash)";
  return [{ setting, steps: null, baseline: before.prompts, candidate: after.prompts }];
}

export function changesBetween(baseline: RunLog, candidate: RunLog): Change[] {
  const [a, b] = [baseline.header, candidate.header];
  const shared = a.steps.filter((step) => b.steps.includes(step));
  const byStep = shared.flatMap((step) =>
    between(atStep(a, step, b), atStep(b, step, a)).map((change) => ({ step, change })),
  );
  const alike = [...groupBy(byStep, ({ change }) => JSON.stringify(change)).values()].flatMap((group) =>
    group.slice(0, 1).map(({ change }) => ({
      ...change,
      steps: group.length === shared.length ? null : group.map(({ step }) => step),
    })),
  );
  return [
    ...alike,
    ...promptChanges(baseline, candidate, shared),
    ...between(ofRun(baseline), ofRun(candidate)).map((change) => ({ ...change, steps: null })),
  ];
}
