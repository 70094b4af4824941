import { SetupError } from "../base/errors.js";
import { listed } from "../base/words.js";
import type { AgentStep } from "../chain/agent-step.js";
import type { MitigationKind } from "./mitigation.js";
import { fusablePairs, fuse, fusedSteps } from "./mitigations/fuse.js";
import { MITIGATIONS } from "./mitigations/index.js";
import { singleStep, type TaskMaker, type ToolsMode } from "./task.js";

/** A mitigation and the steps that it applies to. */
export interface Binding {
  kind: MitigationKind;
  steps: AgentStep[];
  /** As `--mitigation` would say it, in its shortest form. */
  text: string;
}

export function stepNamed(name: string, chain: readonly AgentStep[], flag: string): AgentStep {
  const step = chain.find((candidate) => candidate.name === name);
  if (!step) {
    throw new SetupError(`${flag}: there is no step "${name}". The steps are ${listed(chain.map((s) => s.name))}.`);
  }
  return step;
}

/** Reads `retry,vote:convert_amounts+sum_categories`. The result is in nesting order. */
export function bindMitigations(list: string, chain: readonly AgentStep[]): Binding[] {
  const entries = list.split(",").map((entry) => entry.trim());
  if (entries.length === 1 && entries[0] === "none") return [];
  const chosen = new Map<MitigationKind, Set<AgentStep>>();
  for (const entry of entries) {
    const [, name = "", stepList] = /^([^:]*)(?::(.*))?$/s.exec(entry) ?? [];
    const kind = MITIGATIONS.find((candidate) => candidate.name === name.trim());
    if (!kind) {
      const known = listed(
        MITIGATIONS.map((candidate) => candidate.name),
        "or",
      );
      throw new SetupError(
        `--mitigation: "${entry}" is not a mitigation. Give none alone, or a comma list of ${known}.`,
      );
    }
    const steps = stepList === undefined ? applicable(kind, chain) : named(kind, stepList, chain);
    if (steps.length === 0) {
      throw new SetupError(`--mitigation: no step of this chain declares what ${kind.name} needs. Leave it out.`);
    }
    chosen.set(kind, new Set([...(chosen.get(kind) ?? []), ...steps]));
  }

  const bindings = MITIGATIONS.filter((kind) => chosen.has(kind)).map((kind) => {
    const steps = chain.filter((step) => chosen.get(kind)?.has(step));
    const everywhere = steps.length === applicable(kind, chain).length;
    return { kind, steps, text: everywhere ? kind.name : `${kind.name}:${steps.map((step) => step.name).join("+")}` };
  });
  checkFusing(bindings, chain);
  return bindings;
}

function applicable(kind: MitigationKind, chain: readonly AgentStep[]): AgentStep[] {
  return chain.filter((step) => !kind.obstacle?.(step, chain));
}

function named(kind: MitigationKind, stepList: string, chain: readonly AgentStep[]): AgentStep[] {
  return stepList.split("+").map((name) => {
    const step = stepNamed(name.trim(), chain, "--mitigation");
    const obstacle = kind.obstacle?.(step, chain);
    if (!obstacle) return step;
    const others = listed(applicable(kind, chain).map((other) => other.name)) || "no step of this chain";
    throw new SetupError(
      `--mitigation: ${kind.name} cannot apply to ${step.name}: ${obstacle}. It can apply to ${others}.`,
    );
  });
}

function fusedPairs(bindings: readonly Binding[], chain: readonly AgentStep[]): [AgentStep, AgentStep][] {
  const chosen = bindings.find(({ kind }) => kind === fuse)?.steps ?? [];
  return fusablePairs(chain).filter((pair) => pair.some((step) => chosen.includes(step)));
}

function checkFusing(bindings: readonly Binding[], chain: readonly AgentStep[]): void {
  const fused = fusedPairs(bindings, chain).flat();
  const clash = bindings.find(({ kind, steps }) => !kind.fusable && steps.some((step) => fused.includes(step)));
  if (!clash) return;
  const partners = listed(MITIGATIONS.filter((kind) => kind.fusable && kind !== fuse).map((kind) => kind.name));
  throw new SetupError(
    `--mitigation: ${clash.kind.name} works on one step's answer, so it cannot share a step with fuse. Bind them to different steps. On a fused step, ${partners} work.`,
  );
}

/** The chain as the calls that it takes: single steps, and under `fuse` pairs. */
export function taskMakers(bindings: readonly Binding[], chain: readonly AgentStep[], mode: ToolsMode): TaskMaker[] {
  const pairs = fusedPairs(bindings, chain);
  if (pairs.length > 0 && mode === "native") {
    throw new SetupError("fuse answers two steps in one JSON object, so it needs --tools text.");
  }
  return chain.flatMap((step) => {
    const pair = pairs.find((candidate) => candidate.includes(step));
    if (!pair) return [singleStep(step, chain, mode)];
    return pair[0] === step ? [fusedSteps(pair, chain)] : [];
  });
}

export function isBound(bindings: readonly Binding[], name: string, step?: AgentStep): boolean {
  return bindings.some(({ kind, steps }) => kind.name === name && (!step || steps.includes(step)));
}

export function mitigationText(bindings: readonly Binding[]): string {
  return bindings.map(({ text }) => text).join(",") || "none";
}

/** Whether a `--mitigation` list names a mitigation, for what must be known before the list can be bound. */
export function names(list: string, mitigation: string): boolean {
  return list.split(",").some((entry) => entry.split(":")[0]?.trim() === mitigation);
}
