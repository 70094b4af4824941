// A set-up is plain data that says how each step is answered. A run's flags compile to one.

import { resolve } from "node:path";
import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { jsonText, sameJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { kebab, parseSettings, text, withoutDefaults, withoutUndefined } from "../../base/settings.js";
import { SIGNALS } from "../../base/signals.js";
import type { Step } from "../../step/step.js";
import { toolEnvelope } from "../../step/tool.js";
import { bindMitigations, entriesOf, stepNamed } from "../bind-mitigations.js";
import { type Example, kindsAt, type MitigationKind } from "../mitigation.js";
import { fusedPairs } from "../mitigations/fuse.js";
import { MITIGATIONS } from "../mitigations/index.js";
import type { SheetFields } from "./fields.js";
import { modelSettings, type StepSettings, stepSettings } from "./settings.js";
import { refuseUnusedKeys } from "./unused-keys.js";

/** The keys of a set-up that are flags too. */
export const flagKeys = z.object(withoutDefaults({ ...modelSettings.shape, ...stepSettings.shape }));

/** A verifier whose `think` differs from its worker's needs other token limits, which a frozen set-up must hold too. */
export const verifierSizes = { verifierMaxTokens: flagKeys.shape.maxTokens, verifierContext: flagKeys.shape.context };

const turn = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: z.string(),
  toolCalls: toolEnvelope.shape.tool_calls.optional(),
  resultOf: z.object({ name: z.string().optional() }).optional(),
});

const example = z.object({ data: z.string(), turns: z.array(turn).optional(), answer: z.unknown() });

/** `mark` identifies the document that it came from, so that no run grades that or a near copy. */
export const poolExample = example.extend({ mark: z.string().optional() });

/** How the calls of an agent's step are known, where no definition says it. */
const stepPattern = z.strictObject({
  /** The fixed words that its system message starts with, and after `//` those of the user's turn. */
  opening: text.optional(),
  /** The names of its tools, and the keys of its response format, each joined by commas. */
  tools: text.optional(),
  schema: text.optional(),
  /** The tool whose result it follows. */
  after: text.optional(),
});

export type StepPattern = z.output<typeof stepPattern>;

export const stepKeys = flagKeys.extend({
  when: stepPattern.optional(),
  ...verifierSizes,
  /** A lessons file, or the lessons themselves. */
  lessons: z.union([text, z.array(text)], { error: "must be a file, or a list of lessons" }).optional(),
  /** In a chain these replace the step's own instructions. In an agent they are added to the system message. */
  instructions: text.optional(),
  /** One worked example, or several. */
  example: z.union([example, z.array(example).min(1)], { error: "must have data and answer" }).optional(),
  /** The labelled documents that `near` and `locate` learn from. On disk they are a file beside the set-up. */
  pool: z.array(poolExample, { error: "must be a list of examples" }).min(1).optional(),
});

const figure = z.coerce.number().nonnegative();

/** What a step's calls came to, in figures that need no label. */
const stepFigures = z.object({ calls: figure, repaired: figure, errors: figure, seconds: figure });

export type StepFigures = z.output<typeof stepFigures>;

/** What a set-up that chaingrade wrote knows of the run that measured it. */
export const measuredKeys = z.object({
  /** The name of the chain or agent. */
  chain: z.string(),
  /** A hash of its steps' fixed prompts. */
  prompts: z.string(),
  digests: z.record(z.string(), z.string()).default({}),
  /** The documents that its examples and lessons came from: marks of their texts, and a generator's seeds. */
  taughtTexts: z.array(z.string()).default([]),
  taughtSeeds: z.array(z.coerce.number()).default([]),
  /** `report` shows these beside the figures of a served agent. */
  figures: z.record(z.string(), stepFigures).optional(),
});

/** Which answers `apply` accepts, and the bound that was shown for them. */
export const reviewKeys = z.strictObject({
  maxError: figure,
  signals: z.array(z.enum(SIGNALS)),
  threshold: figure.optional(),
  leastLikeness: figure.optional(),
  /** A hash of the prompts, examples, pool and weights that the bound was shown on. */
  holdsFor: z.string().optional(),
});

export type StepKeys = z.output<typeof stepKeys>;

/** A key at the top is the default for every step. */
export interface Setup extends StepKeys {
  fields?: SheetFields;
  review?: z.output<typeof reviewKeys>;
  steps?: Record<string, StepKeys>;
  measured?: z.output<typeof measuredKeys>;
}

/** A set-up with its name in messages and reports. One that is only a run's flags has none. */
export interface NamedSetup extends Setup {
  source?: string;
}

/** Flags fill in what the top of a set-up leaves open. One that says something else than the set-up is refused. */
export function withFlags(flags: unknown, setup: NamedSetup = {}): NamedSetup {
  const given = withoutUndefined(parseSettings(flagKeys, flags));
  for (const [key, value] of Object.entries(given)) {
    const own: unknown = Reflect.get(setup, key);
    if (own === undefined || sameJson(meaningOf(key, own), meaningOf(key, value))) continue;
    throw new SetupError(
      `--${kebab(key)} ${value} contradicts ${setup.source}, which has ${jsonText(own)}. Leave it out, or change the set-up.`,
    );
  }
  return { ...given, ...withoutUndefined(setup) };
}

function meaningOf(key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (key === "mitigation")
    return entriesOf(value)
      .map(({ kind, steps }) => `${kind.name}:${steps?.toSorted()}`)
      .sort();
  return key === "lessons" ? resolve(value) : value;
}

/** How one step is answered, with every default filled in. */
export interface StepChoice extends Omit<StepSettings, "mitigation" | "lessons">, Omit<StepKeys, keyof StepSettings> {
  /** With the set-up's instructions, if it has any. */
  step: Step;
  kinds: readonly MitigationKind[];
  lessons?: StepKeys["lessons"];
  example?: Example | Example[];
}

const DEFAULTS = stepSettings.parse({});

export function choicesOf(
  { steps: own = {}, measured: _measured, fields: _fields, review: _review, source, ...top }: NamedSetup,
  chain: readonly Step[],
): StepChoice[] {
  for (const name of Object.keys(own)) stepNamed(name, chain, source ?? "steps");
  const shared = bindMitigations(top.mitigation ?? "none", chain, source && `${source}: mitigation`);
  // A file of lessons turns that mitigation on wherever the list does not say where it goes.
  const teacher = present(
    MITIGATIONS.find(({ learnsFrom }) => learnsFrom === "lessons"),
    "mitigation",
  );
  const placesLessons = shared.some((kinds) => kinds.includes(teacher));
  const keysOf = ({ name }: Step): StepKeys => withoutUndefined((Object.hasOwn(own, name) && own[name]) || {});

  const choices = chain.map((step, index) => {
    const keys = keysOf(step);
    const where = `${source}: step ${step.name}`;
    if (keys.mitigation?.includes(":"))
      throw new SetupError(`${where}: a step's own mitigation names no step. Leave out the part from ":".`);
    // A list of examples is all shown, unless the set-up says how many.
    const examples = [keys.example ?? top.example ?? null].flat().length;
    const switches = switchesIn([top, keys]);
    const { mitigation: _list, ...settings } = {
      ...DEFAULTS,
      examples,
      ...withoutUndefined(top),
      ...keys,
      ...switches,
    };
    const listed =
      (keys.mitigation === undefined ? shared : bindMitigations(keys.mitigation, chain, where, step.name))[index] ?? [];
    if (listed.includes(teacher) && settings.lessons === undefined) {
      throw new SetupError("The lessons mitigation needs --lessons FILE. Make one with: chaingrade learn LOG");
    }
    const isTaught = keys.lessons !== undefined || (top.lessons !== undefined && !placesLessons);
    const switchedOn = MITIGATIONS.filter(({ turnedOnBy }) => turnedOnBy && turnedOnBy in switches);
    // This refuses one that cannot apply to the step.
    for (const { name, turnedOnBy } of switchedOn) bindMitigations(name, chain, source ?? `--${turnedOnBy}`, step.name);
    const empty = listed.find(({ needsOption }) => needsOption && Reflect.get(settings, needsOption) === undefined);
    if (empty)
      throw new SetupError(`The ${empty.name} mitigation needs its list. Give it with --${empty.needsOption}.`);
    const kinds = MITIGATIONS.filter(
      (kind) => listed.includes(kind) || switchedOn.includes(kind) || (kind === teacher && isTaught),
    );
    for (const refusal of kinds.map((kind) => kind.refusal?.(settings))) {
      if (refusal) throw new SetupError(source ? `${where}: ${refusal}` : refusal);
    }
    return { ...settings, step: withInstructions(step, settings.instructions), kinds };
  });

  // A set-up without a name was made from flags or from a log, and holds keys that nobody wrote.
  if (source === undefined) return choices;
  const pairs = fusedPairs(choices);
  for (const { step } of choices) {
    const together = pairs.find((pair) => pair.includes(step)) ?? [step];
    refuseUnusedKeys(keysOf(step), kindsAt(together, choices), `${source}: step ${step.name}`);
  }
  return choices;
}

/** The lists that turn a mitigation on. A step's own list adds to that of the top, so that it cannot lift a ban. */
function switchesIn(sections: readonly StepKeys[]): StepKeys {
  const lists = MITIGATIONS.flatMap(({ turnedOnBy: key }) => {
    const entries = key ? sections.flatMap((section) => Reflect.get(section, key) ?? []) : [];
    return entries.length > 0 ? [[key, [...new Set(entries)]]] : [];
  });
  return Object.fromEntries(lists);
}

/** Under `split` the model sees only the instructions of a piece, so those are replaced too. */
function withInstructions(step: Step, instructions: string | undefined): Step {
  if (instructions === undefined) return step;
  const split = step.split && { ...step.split, step: { ...step.split.step, instructions } };
  return { ...step, instructions, ...(split && { split }) };
}

export function refuseOtherProgram({ measured, source }: NamedSetup, name: string): void {
  if (!measured || measured.chain === name) return;
  throw new SetupError(`${source} is for ${measured.chain}, not for ${name}. Name its file with --chain or --agent.`);
}
