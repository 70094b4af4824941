// Gives each call of an agent its step, and names the steps that neither the definition nor the set-up has.

import type { StepPattern } from "../../answer/setup/setup.js";
import type { ReadyStage } from "../../answer/stage.js";
import { fingerprint, sameJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import type { Prompt } from "../../models/model.js";
import type { AgentCall } from "./call-task.js";
import { agentCallOf } from "./call-task.js";
import { closestPattern, patternOf } from "./step-pattern.js";

/** Words that say nothing of what a step does. */
const FILLERS = new Set(
  "a an and any are as at be by can following for from given has have helpful i if in is it its of on one only or please that the their them then these this to us we who will with you your".split(
    " ",
  ),
);
const NAME_WORDS = 2;

const slugsIn = (text = ""): string[] =>
  (text.toLowerCase().match(/[a-z]+/g) ?? []).filter((word) => word.length > 1 && !FILLERS.has(word));

/** The names that a step could have, the best first. Each follows from the pattern alone, so it is the same in every run. */
function namesFor(pattern: StepPattern, namesakes: readonly StepPattern[]): string[] {
  const { opening = "", after, tools, schema } = pattern;
  const [system, lead] = opening.split("//").map(slugsIn);
  const words = (system?.length ? system : lead) ?? [];
  const base = after
    ? `after_${after.replace(/\W+/g, "_")}`
    : words
        .slice(0, NAME_WORDS)
        .map((word) => word.slice(0, 16))
        .join("_") || "start";
  const taken = new Set(namesakes.flatMap((other) => slugsIn(Object.values(other).join(" "))));
  const own = slugsIn([opening, tools, schema].join(" ")).filter((word) => !taken.has(word));
  return [base, ...own.slice(0, 1).map((word) => `${base}_${word.slice(0, 16)}`), `${base}_${fingerprint(pattern, 4)}`];
}

export class StepFinder {
  /** The steps that have been found, in the order in which they first occurred. */
  readonly found: ReadyStage[] = [];
  /** Turned off for a log from before steps were found, which goes on with all such calls under `other`. */
  isFinding = true;

  constructor(
    private readonly stages: readonly ReadyStage[],
    /** For each of the definition's own steps, which come first among the stages, whether a call belongs to it. */
    private readonly matchers: readonly ((call: AgentCall) => boolean)[],
  ) {}

  /** The stage that the definition or the set-up has for a call, or else that of `other`. */
  known(prompt: Prompt): ReadyStage {
    const call = this.matchers.length > 0 && agentCallOf(prompt);
    const declared = this.matchers.findIndex((matches) => call && matches(call));
    const patterns = this.stages.map(({ choice }) => choice.when);
    return present(this.stages.at(declared >= 0 ? declared : closestPattern(patterns, prompt)), "step");
  }

  /** `sources` are the texts that the prompt may quote: the document, and the earlier replies. */
  stageFor(prompt: Prompt, sources: readonly string[]): ReadyStage {
    const stage = this.known(prompt);
    if (stage !== this.stages.at(-1) || !this.isFinding) return stage;
    const pattern = patternOf(prompt, sources);
    const found = this.found.find(({ choice }) => sameJson(choice.when, pattern));
    return found ?? (this.found.length < LIMITS.foundSteps ? this.add(this.freeName(pattern), pattern) : stage);
  }

  /** Takes over the steps that a log has found, so that their names hold. */
  adopt(steps: ReadonlyMap<string, StepPattern>): void {
    for (const [name, pattern] of steps) if (!this.named(name)) this.add(name, pattern);
  }

  private named(name: string): ReadyStage | undefined {
    return [...this.stages, ...this.found].find(({ steps }) => steps[0].name === name);
  }

  private freeName(pattern: StepPattern): string {
    const [base = ""] = namesFor(pattern, []);
    const names = namesFor(pattern, [this.named(base)?.choice.when ?? {}]);
    const isFree = (name: string): boolean => !this.named(name) && name !== "unlabelled" && !(name in Object.prototype);
    return names.find(isFree) ?? `${base}_${fingerprint(pattern, 12)}`;
  }

  private add(name: string, when: StepPattern): ReadyStage {
    const other = present(this.stages.at(-1), "step");
    const step = { ...other.steps[0], name };
    const stage: ReadyStage = { ...other, steps: [step], choice: { ...other.choice, step, when } };
    this.found.push(stage);
    return stage;
  }
}
