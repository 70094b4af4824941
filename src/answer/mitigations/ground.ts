import { numbersIn } from "../../base/figures.js";
import { pathText } from "../../base/json.js";
import { clip } from "../../base/words.js";
import { type Field, formOf, mapValues } from "../../step/form.js";
import { type JsonSchema, mapFields } from "../../step/json-schema.js";
import type { Candidates, Problem } from "../../step/step.js";
import { textKey } from "../../step/text-key.js";
import { type HeldValues, heldValues, isAmong, isLeftFree, NO_CANDIDATE_FITS } from "../grammar/held-values.js";
import { safeSchema } from "../grammar/safe-schema.js";
import { spellingsOf } from "../grammar/spellings.js";
import { defineMitigation } from "../mitigation.js";
import type { Brief } from "../prompt.js";
import { formatError } from "../read/reading.js";
import type { Task } from "../task.js";

/** What the model writes when no candidate fits. It cannot be null, since null is a real answer in a nullable field. */
const NOT_STATED = "not stated";

interface Offer extends HeldValues {
  /**
   * Numbers are offered as text. A server rewrites the number 12.50 as 12.5, and its grammar then has no place for the
   * last zero that the model copies.
   */
  spellings: Map<string, number>;
  /** Every candidate is a figure of the data, so a value that the data gives in words is not among them. */
  isInDigits: boolean;
}

type Offers = (key: string, scalars: readonly JsonSchema[]) => Offer | undefined;

function offersFor(task: Task, candidates: Candidates): Offers {
  const { data } = task.piece?.of ?? task;
  const printed = new Set(numbersIn(data));
  const offerOf = (held: HeldValues): Offer => ({
    ...held,
    spellings: spellingsOf(held.numbers, data),
    isInDigits: held.texts.length === 0 && held.numbers.every((number) => printed.has(number)),
  });
  // All the entries of a list share their choices, so their offer is made once.
  const made = new Map<string, Offer | undefined>();
  return (key, scalars) => {
    const id = JSON.stringify([key, scalars]);
    if (!made.has(id)) {
      const held = heldValues(candidates, key, scalars);
      made.set(id, held && !isLeftFree(held) ? offerOf(held) : undefined);
    }
    return made.get(id);
  };
}

/** Quotes the placeholders of these keys, since a model answers badly when the grammar disagrees with its prompt. */
function withQuotes(shape: string, keys: ReadonlySet<string>): string {
  return shape.replace(/"([^"]+)"(\s*:\s*\[?)<([^<>]*?)( or null)?>/g, (field, key, colon, placeholder, orNull = "") =>
    keys.has(key) ? `"${key}"${colon}"<${placeholder}>"${orNull}` : field,
  );
}

/** A model is not shown the grammar, so the prompt has to tell it what to write when no candidate fits. */
function notStatedRule(key: string, { isInDigits, open }: Offer, isOptional: boolean): string {
  const lack = isInDigits ? "is not printed in digits" : "cannot be told from the data";
  // Where null or no entry is an answer, the absence of a value is no reason to stop.
  const condition = isOptional || open.length > 0 ? `has a value that ${lack}` : lack;
  return `If "${key}" ${condition}, write "${NOT_STATED}".`;
}

/** The brief with each field held to its candidates. */
function groundedBrief(brief: Brief, offers: Offers): Brief {
  const [numeric, rules] = [new Set<string>(), new Set<string>()];
  const schema = mapFields(brief.schema, (scalars, { key, isOptional }) => {
    const offer = offers(key, scalars);
    if (!offer) return undefined;
    if (offer.numbers.length > 0) numeric.add(key);
    rules.add(notStatedRule(key, offer, isOptional));
    const members = new Set([...offer.texts, ...offer.spellings.keys(), NOT_STATED]);
    return [{ type: "string", enum: [...members] }, ...offer.open];
  });
  return { ...brief, replyNotes: [...rules], shape: brief.shape && withQuotes(brief.shape, numeric), schema };
}

/** What a reply's value stands for: a number in quotes is that number. */
function unquoted(value: unknown, { numbers, texts, spellings }: Offer): unknown {
  if (typeof value !== "string" || numbers.length === 0 || texts.includes(value)) return value;
  return spellings.get(value) ?? (/^-?\d+(?:\.\d+)?$/.test(value) ? Number(value) : value);
}

function problemWith(value: unknown, offer: Offer, { path }: Field): Problem | undefined {
  if (isAmong(offer, value)) return undefined;
  const field = `"${clip(pathText(path), 60)}"`;
  if (typeof value === "string" && textKey(value) === NOT_STATED) {
    return { reason: NO_CANDIDATE_FITS, message: `The model found no value for ${field} in the data.` };
  }
  return {
    reason: "not_a_candidate",
    message: `${field} is ${clip(JSON.stringify(value), 40)}, which is not among its candidates. Copy it from the data, or write "${NOT_STATED}".`,
  };
}

/** The task with its held brief, and a reader that takes the numbers out of their quotes, and refuses a value that is no candidate. */
function grounded(task: Task, candidates: Candidates): Task {
  const offers = offersFor(task, candidates);
  const form = formOf(task.brief.schema);
  return {
    ...task,
    brief: groundedBrief(task.brief, offers),
    inForm: (written) =>
      mapValues(task.inForm?.(written) ?? written, form, (value, { key, scalars }) =>
        typeof value === "number" && offers(key, scalars)?.numbers.length ? String(value) : value,
      ),
    read(reply, prepare = (value) => value) {
      const problems: Problem[] = [];
      const check = (given: unknown, field: Field): unknown => {
        const offer = offers(field.key, field.scalars);
        if (!offer) return given;
        const value = unquoted(given, offer);
        const problem = problemWith(value, offer, field);
        if (problem) problems.push(problem);
        return value;
      };
      const reading = task.read(reply, (value) => mapValues(prepare(value), form, check));
      const problem = problems.find(({ reason }) => reason === NO_CANDIDATE_FITS) ?? problems[0];
      // A tool error, such as a forbidden call, matters more than a value that is no candidate.
      if (!problem || reading.fault?.outcome === "tool_error") return reading;
      return { fault: formatError(problem), gate: reading.gate };
    },
  };
}

/** A field that has no candidates is answered freely, so its value may not come from the data. */
function doubtOfUngroundedValue(written: unknown, { brief }: Task, candidates: Candidates): Problem | undefined {
  let doubt: Problem | undefined;
  mapValues(written, formOf(brief.schema), (value, { key, path, scalars }) => {
    const held = heldValues(candidates, key, scalars);
    if (!held || !isLeftFree(held) || isAmong(held, value)) return;
    const message = `"${clip(pathText(path), 60)}" had no candidate, so the model answered freely.`;
    doubt ??= { reason: "no_candidates", message };
  });
  return doubt;
}

/** As `constrain`, and each key that has candidates may take only those, so that a figure cannot be miscopied. */
export const ground = defineMitigation({
  name: "ground",
  summary: "makes the model choose its values among candidates from the input",
  helpsWith: { wrong_value: 1.5 },
  usesCandidates: true,
  obstacle: (step) => (step.candidates ? undefined : "it declares no candidates()"),
  create: () => ({
    async sample(inner, task) {
      if (task.brief.tools) return inner(task);
      const { steps, input } = task.piece?.of ?? task;
      const candidates = steps[0].candidates?.(input) ?? {};
      const sample = await inner(grounded(task, candidates));
      return { ...sample, doubt: doubtOfUngroundedValue(sample.written, task, candidates) ?? sample.doubt };
    },
    adapt: (draft) => (draft.role !== "worker" || draft.tools ? draft : { ...draft, format: safeSchema(draft.schema) }),
  }),
});
