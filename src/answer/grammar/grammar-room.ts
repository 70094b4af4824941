// Ollama turns a schema into a grammar in a buffer of 32 KiB, or four times the schema's length if that is more. It
// cuts off what does not fit, and its runner dies of the rest.
import { sum } from "../../base/lists.js";
import { type JsonSchema, subSchema } from "../../step/json-schema.js";

const SMALLEST_BUFFER = 32_768;
const BUFFER_PER_CHARACTER = 4;
/** The rules for text, numbers, dates and the like, which a grammar holds once. */
const SHARED_RULES = 2000;

/** The schema, made longer by a blank description where its grammar might not fit otherwise. */
export function withRoomForGrammar(schema: JsonSchema): JsonSchema {
  const size = SHARED_RULES + grammarSize(schema, 0);
  const lacking = Math.ceil(size / BUFFER_PER_CHARACTER) - JSON.stringify(schema).length;
  return size > SMALLEST_BUFFER && lacking > 0 ? { ...schema, description: " ".repeat(lacking) } : schema;
}

/** A generous estimate. Each rule is named after the whole path to its field, whose length is `pathLength`. */
function grammarSize(schema: JsonSchema, pathLength: number): number {
  const { properties = {}, $defs = {}, required = [], anyOf = [], prefixItems = [], enum: members = [] } = schema;
  const named = Object.entries({ ...properties, ...$defs });
  const unnamed = [...anyOf, ...prefixItems, schema.items, schema.additionalProperties].filter(Boolean);
  const digits = sum([schema.minimum, schema.maximum], (bound) => String(bound ?? "").length);
  // An object that takes other keys has a rule that rules out its named ones, letter by letter.
  const perLetter = schema.additionalProperties ? 30 : 1;
  return (
    sum(named, ([key, part]) => {
      const length = pathLength + key.length + 1;
      const mentions = required.includes(key) ? 2 : 6;
      return perLetter * key.length + mentions * (length + 20) + grammarSize(subSchema(part), length);
    }) +
    sum(unnamed, (part) => grammarSize(subSchema(part), pathLength + 10)) +
    sum(members, (member) => JSON.stringify(member).length + 8) +
    (3 * pathLength + 40 + 10 * digits ** 2)
  );
}
