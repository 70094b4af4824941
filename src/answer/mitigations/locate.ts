import { canBeSameDay } from "../../base/in-text.js";
import { valueAt } from "../../base/json.js";
import { oncePer } from "../../base/once-per.js";
import { formOf } from "../../step/form.js";
import { subSchema } from "../../step/json-schema.js";
import { textKey } from "../../step/text-key.js";
import type { Example } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import type { LikelyValue, PlaceOdds } from "../pool/place-odds.js";
import { placeOdds, spellingKey } from "../pool/place-odds.js";
import type { Copied } from "../pool/places.js";
import type { Reading } from "../read/reading.js";
import { COPIED, mendsMisreading } from "./copy.js";

/** The model's answer makes a value this many times as likely. */
const MODELS_ODDS = 20;

interface Learnt {
  oddsIn: PlaceOdds | undefined;
  labels: ReadonlySet<string>;
}

/** A search makes many set-ups from one pool. */
const learntByKey = oncePer((_pool: readonly Example[]) => new Map<string, Learnt>());

const isCopied = (value: unknown): value is Copied => typeof value === "string" || typeof value === "number";

function learntFrom(pool: readonly Example[], key: string): Learnt {
  const byKey = learntByKey(pool);
  const known = byKey.get(key);
  if (known) return known;
  const rows = pool.flatMap(({ data, answer }) => {
    const label = valueAt(answer, [key]);
    return isCopied(label) ? { text: data, label } : [];
  });
  const fresh = { oddsIn: placeOdds(rows), labels: new Set(rows.map(({ label }) => textKey(String(label)))) };
  byKey.set(key, fresh);
  return fresh;
}

/** The likeliest value once the model has answered, by Bayes' rule. */
function settled(given: Copied, likely: readonly LikelyValue[], labels: Learnt["labels"]): LikelyValue | undefined {
  const [best] = likely;
  if (!best) return undefined;
  const isMended = typeof given === "string" && mendsMisreading(given, String(best.value), labels);
  const own =
    likely.find(({ value }) => spellingKey(value) === spellingKey(given)) ??
    (isMended ? { ...best, value: given } : undefined) ??
    likely.find(({ value }) => typeof value === "string" && canBeSameDay(value, String(given)));
  const backed = { value: own?.value ?? given, probability: MODELS_ODDS * (own?.probability ?? 0) };
  const { value, probability } = backed.probability >= best.probability ? backed : best;
  return { value, probability: probability / (1 + (MODELS_ODDS - 1) * (own?.probability ?? 0)) };
}

/** The pool shows where each copied value usually stands. The model chooses among such places, and is overruled elsewhere. */
export const locate = defineMitigation({
  name: "locate",
  summary: "learns from labelled documents where a copied value stands, and overrules one from an unlikely place",
  helpsWith: {},
  options: COPIED,
  needsOption: "copied",
  learnsFrom: "pool",
  obstacle: ({ tools, jsonSchema: { properties = {} } }) =>
    tools.length === 0 && Object.values(properties).some((part) => formOf(subSchema(part)).scalars.length > 0)
      ? undefined
      : "its answer has no key with a single value",
  create: ({ pool, options: { copied = [] } }) => ({
    sample(inner, task) {
      const keys = copied.map((key) => {
        const { oddsIn, labels } = learntFrom(pool, key);
        return { key, labels, likely: oddsIn?.(task.data) ?? [] };
      });
      return inner({
        ...task,
        read(reply, prepare = (value) => value) {
          let support: Reading["support"];
          const reading = task.read(reply, (raw) => {
            const answer = prepare(raw);
            const located = keys.flatMap(({ key, likely, labels }) => {
              const given = valueAt(answer, [key]);
              const found = isCopied(given) && given !== "" ? settled(given, likely, labels) : undefined;
              return found ? { key, ...found } : [];
            });
            if (located.length === 0) return answer;
            support = located.map(({ key, probability }) => ({ key, probability }));
            return { ...Object(answer), ...Object.fromEntries(located.map(({ key, value }) => [key, value])) };
          });
          return { ...reading, support };
        },
      });
    },
  }),
});
