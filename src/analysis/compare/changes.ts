// What was set up differently in two runs. A verdict is about all of that together.

import { fingerprint } from "../../base/json.js";
import { groupBy, present } from "../../base/lists.js";
import { clipApart, oneLine } from "../../base/words.js";
import type { RunRecord } from "../../log/records.js";
import {
  fixedSteps,
  limitsOf,
  mitigationsAt,
  modelAt,
  overridesAt,
  ownOrOthers,
  programFacts,
  settingsAt,
  verifierAt,
} from "../../log/step-facts.js";
import type { RunLog } from "../trials/run-log.js";
import { injectionsText } from "../wording.js";

export interface Change {
  setting: string;
  /** Null where it holds for the whole run. */
  steps: string[] | null;
  baseline: string;
  candidate: string;
}

/** A setting that is undefined has no meaning in that run, as a temperature has none where code does the step. */
type SettingValues = Record<string, unknown>;

const NONE = "none";
const LONGEST_PROMPT = 100;

function settingsOfRun({ header, planned }: RunLog): SettingValues {
  const { chain, chainVersion, seed, traps, items, lessons, server, mock } = header.identity;
  return {
    chain,
    "chain version": chainVersion,
    steps: fixedSteps(header).join(", "),
    parameters: header.params?.join(", ") || NONE,
    seed,
    traps: traps.join(", ") || NONE,
    items: items ?? "default",
    epochs: planned.epochs,
    lessons: lessons ?? NONE,
    server: server ?? undefined,
    "injected faults": mock ? injectionsText(mock) || NONE : undefined,
    "mock's recall": mock?.recall,
    "mock's false flags": mock?.falseFlags,
    "most calls": limitsOf(header)?.calls,
    "most seconds": limitsOf(header)?.seconds,
  };
}

function settingsOfStep(header: RunRecord, step: string, other: RunRecord): SettingValues {
  const own = mitigationsAt(header, step);
  const mitigation = own.sort().join(",") || NONE;
  const model = modelAt(header, step);
  if (!model) return { mitigation };
  const { sampling, tools, attempts } = settingsAt(header, step);
  const { options, example } = ownOrOthers(header.identity.steps, step) ?? {
    options: { votes: header.identity.votes ?? undefined },
  };
  // An option that only the other run overrides is the program's own choice in this one.
  const notOverridden = Object.fromEntries(
    Object.keys(overridesAt(other, step)).map((key) => [key, "the agent's own"]),
  );
  return {
    model: model.name,
    weights: model.name === modelAt(other, step)?.name ? model.digest?.slice(0, 12) : undefined,
    mitigation,
    verifier: own.includes("verify") ? (verifierAt(header, step) ?? model).name : undefined,
    ...(programFacts(header).setsOwnSampling
      ? { ...notOverridden, ...overridesAt(header, step) }
      : { ...sampling, tools }),
    attempts,
    ...options,
    "worked examples": own.includes("example") ? (example ? fingerprint(example, 8) : "the chain's") : undefined,
  };
}

function between(a: SettingValues, b: SettingValues): Omit<Change, "steps">[] {
  return Object.keys(a)
    .filter(
      (setting) => a[setting] !== undefined && b[setting] !== undefined && String(a[setting]) !== String(b[setting]),
    )
    .map((setting) => ({ setting, baseline: String(a[setting]), candidate: String(b[setting]) }));
}

/** A mitigation rewords a prompt too, so two prompts are compared only where their source may have changed. */
function promptChanges(a: RunLog, b: RunLog, steps: readonly string[]): Change[] {
  const [before, after] = [a.header.identity, b.header.identity];
  const isEdited = before.prompts !== after.prompts;
  const { buildsOwnPrompts } = programFacts(a.header);
  const reworded = steps.flatMap((step): Change[] => {
    const [own, other] = [a.instructions.get(step), b.instructions.get(step)];

    const mayDiffer =
      isEdited || buildsOwnPrompts || before.steps?.[step]?.instructions !== after.steps?.[step]?.instructions;
    if (!mayDiffer || !own || !other || own.text === other.text) return [];
    // Such a program may write the document into its instructions.
    if (buildsOwnPrompts && own.document !== other.document) return [];
    const [baseline, candidate] = clipApart(oneLine(own.text), oneLine(other.text), LONGEST_PROMPT);
    return [{ setting: "prompt", steps: [step], baseline, candidate }];
  });
  if (reworded.length > 0 || !isEdited) return reworded;
  const setting = buildsOwnPrompts ? "agent's code (hash)" : "prompts (hash)";
  return [{ setting, steps: null, baseline: before.prompts, candidate: after.prompts }];
}

export function changesBetween(baseline: RunLog, candidate: RunLog): Change[] {
  const [a, b] = [baseline.header, candidate.header];
  const shared = a.steps.filter((step) => b.steps.includes(step));
  const byStep = shared.flatMap((step) =>
    between(settingsOfStep(a, step, b), settingsOfStep(b, step, a)).map((change) => ({ step, change })),
  );
  const alike = [...groupBy(byStep, ({ change }) => JSON.stringify(change)).values()].map((group) => ({
    ...present(group[0], "change").change,
    steps: group.length === shared.length ? null : group.map(({ step }) => step),
  }));
  return [
    ...alike,
    ...promptChanges(baseline, candidate, shared),
    ...between(settingsOfRun(baseline), settingsOfRun(candidate)).map((change) => ({ ...change, steps: null })),
  ];
}
