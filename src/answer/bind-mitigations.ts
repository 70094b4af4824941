import { SetupError } from "../base/errors.js";
import { sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { listed } from "../base/words.js";
import type { Step } from "../step/step.js";
import type { Binding, MitigationKind } from "./mitigation.js";
import { MITIGATIONS } from "./mitigations/index.js";

/** `source` is the flag or the place in a file that a message names. */
export function stepNamed(name: string, chain: readonly Step[], source: string): Step {
  const step = chain.find((candidate) => candidate.name === name);
  if (!step) {
    throw new SetupError(`${source}: there is no step "${name}". The steps are ${listed(chain.map((s) => s.name))}.`);
  }
  return step;
}

/** The entries of a list such as `retry,vote:convert_amounts+sum_categories`. */
export function entriesOf(list: string, source = "--mitigation"): { kind: MitigationKind; steps?: string[] }[] {
  if (list.trim() === "none") return [];
  return list.split(",").map((entry) => {
    const [, name = "", steps] = /^([^:]*)(?::(.*))?$/s.exec(entry) ?? [];
    const kind = MITIGATIONS.find((candidate) => candidate.name === name.trim());
    if (kind) return { kind, steps: steps?.split("+").map((step) => step.trim()) };
    const known = MITIGATIONS.map((candidate) => candidate.name);
    throw new SetupError(
      `${source}: "${entry.trim()}" is not a mitigation. Give none alone, or a comma list of ${listed(known, "or")}.`,
    );
  });
}

/** The mitigations of each step. An entry that names no step applies to `only`, or else to its usual steps. */
export function bindMitigations(
  list: string,
  chain: readonly Step[],
  source = "--mitigation",
  only?: string,
): MitigationKind[][] {
  const bound = entriesOf(list, source).map(({ kind, steps: names = only === undefined ? undefined : [only] }) => {
    const steps =
      names?.map((name) => requireApplicable(kind, stepNamed(name, chain, source), chain, source)) ??
      usualSteps(kind, chain);
    if (steps.length > 0) return { kind, steps };
    const first = present(chain[0], "step");
    throw new SetupError(
      `${source}: no step declares what ${kind.name} needs. It cannot apply to ${first.name}, because ${kind.obstacle?.(first, chain)}. Leave it out.`,
    );
  });
  return chain.map((step) =>
    MITIGATIONS.filter((kind) => bound.some((one) => one.kind === kind && one.steps.includes(step))),
  );
}

function applicable(kind: MitigationKind, chain: readonly Step[]): Step[] {
  return chain.filter((step) => !kind.obstacle?.(step, chain));
}

/** Where a list puts a mitigation that it binds to no step. */
function usualSteps(kind: MitigationKind, chain: readonly Step[]): Step[] {
  const all = applicable(kind, chain);
  const withSchema = all.filter(({ isFreeText }) => !isFreeText);
  return kind.prefersSchema && withSchema.length > 0 ? withSchema : all;
}

function requireApplicable(kind: MitigationKind, step: Step, chain: readonly Step[], source: string): Step {
  const obstacle = kind.obstacle?.(step, chain);
  if (!obstacle) return step;
  const others = listed(applicable(kind, chain).map((other) => other.name)) || "no step";
  throw new SetupError(`${source}: ${kind.name} cannot apply to ${step.name}: ${obstacle}. It can apply to ${others}.`);
}

const stepsWith = (kind: MitigationKind, bindings: readonly Binding[]): string[] =>
  bindings.flatMap(({ step, kinds }) => (kinds.includes(kind) ? step.name : []));

/** The steps of each mitigation that is in use. */
export function stepsByMitigation(bindings: readonly Binding[]): Record<string, string[]> {
  const entries = MITIGATIONS.map((kind) => [kind.name, stepsWith(kind, bindings)] as const);
  return Object.fromEntries(entries.filter(([, steps]) => steps.length > 0));
}

/** The shortest value of `--mitigation` that gives these bindings. */
export function mitigationText(bindings: readonly Binding[]): string {
  const chain = bindings.map(({ step }) => step);
  const entries = MITIGATIONS.flatMap((kind) => {
    const steps = stepsWith(kind, bindings);
    if (steps.length === 0) return [];
    const usual = usualSteps(kind, chain).map(({ name }) => name);
    return sameJson(steps, usual) ? kind.name : `${kind.name}:${steps.join("+")}`;
  });
  return entries.join(",") || "none";
}
