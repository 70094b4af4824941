// What a log's header says about its program and about each step. Analysis asks for these facts by name, so it need
// not know which kind of program ran, or that format 1 records a setting once for all steps and format 2 for each.
import type { RunRecord, StepIdentity } from "./records.js";

const CHAIN = {
  /** Each document goes through the steps once each, in the header's order. */
  hasFixedOrder: true,
  /** The last step takes the calls that match no other step. */
  hasCatchAllStep: false,
  /** The program chooses the temperature and token limit of each call, so the header's `sampling` does not apply. */
  setsOwnSampling: false,
  /** The program builds its prompts while it runs, so the header's hash covers its code but not its prompts. */
  buildsOwnPrompts: false,
};

type ProgramFacts = typeof CHAIN;

const AGENT: ProgramFacts = {
  hasFixedOrder: false,
  hasCatchAllStep: true,
  setsOwnSampling: true,
  buildsOwnPrompts: true,
};

export const isAgentRun = ({ identity }: RunRecord): boolean => identity.agent !== undefined;

export const programFacts = (header: RunRecord): ProgramFacts => (isAgentRun(header) ? AGENT : CHAIN);

/** A step that was found has no entry of its own, and is answered as `other` is. */
export const ownOrOthers = <Value>(byStep: Record<string, Value> | undefined, step: string): Value | undefined =>
  byStep?.[step] ?? byStep?.other;

/** The header with one more step, which goes before `other` and has its mitigations. */
export function withFoundStep(header: RunRecord, step: string): RunRecord {
  const { steps, mitigations, applicable, unlabelled = [] } = header;
  const withStep = (names: string[]): string[] =>
    names.at(-1) === steps.at(-1) ? names.toSpliced(-1, 0, step) : names;
  return {
    ...header,
    steps: withStep(steps),
    mitigations: Object.fromEntries(Object.entries(mitigations).map(([name, at]) => [name, withStep(at)])),
    applicable: { ...applicable, [step]: applicable.other ?? [] },
    unlabelled: withStep(unlabelled),
  };
}

/** The steps that have right answers. Two runs of an agent may differ in the others, which are found as they occur. */
export const fixedSteps = (header: RunRecord): string[] =>
  header.steps.filter((step) => programFacts(header).hasFixedOrder || !header.unlabelled?.includes(step));

/** The most calls and seconds that the program may spend on a document, if it has such limits. */
export const limitsOf = ({ identity }: RunRecord) => identity.agent?.limits;

/** The sampling options that replace those which the program itself sends at this step. */
export const overridesAt = ({ identity }: RunRecord, step: string): Record<string, unknown> =>
  ownOrOthers(identity.agent?.options, step) ?? {};

export const usesAt = ({ mitigations }: RunRecord, mitigation: string, step: string): boolean =>
  mitigations[mitigation]?.includes(step) ?? false;

export const mitigationsAt = (header: RunRecord, step: string): string[] =>
  Object.keys(header.mitigations).filter((mitigation) => usesAt(header, mitigation, step));

export const isDoneByCode = (header: RunRecord, step: string): boolean => usesAt(header, "code", step);

/** Null where code does the step. */
export function modelAt(header: RunRecord, step: string): RunRecord["model"] | null {
  return isDoneByCode(header, step) ? null : (ownOrOthers(header.stepModels, step)?.model ?? header.model);
}

export function verifierAt({ stepModels, verifier }: RunRecord, step: string): RunRecord["verifier"] {
  return stepModels ? ownOrOthers(stepModels, step)?.verifier : verifier;
}

export function settingsAt(
  { identity }: RunRecord,
  step: string,
): Pick<StepIdentity, "sampling" | "verifierSampling" | "tools" | "attempts"> {
  const { sampling, verifierSampling, tools, attempts } = identity;
  return ownOrOthers(identity.steps, step) ?? { sampling, verifierSampling, tools, attempts: attempts ?? undefined };
}

/** Every document goes through every step, and each has a right answer. */
export const hasEveryLabel = (header: RunRecord): boolean => programFacts(header).hasFixedOrder && !header.unlabelled;
