import type { ScalarTag } from "yaml";
import { SetupError } from "../../base/errors.js";
import { readTextFile } from "../../base/files.js";
import { asciiJson, isRecord, jsonText, textHash, tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { declaredIn, kebab, parseSettings } from "../../base/settings.js";
import { plainValues, readMapping, readSection, relativeTo, type Section } from "../../base/settings-file.js";
import { listed } from "../../base/words.js";
import { yaml } from "../../base/yaml.js";
import type { Example } from "../mitigation.js";
import { fieldsSchema } from "./fields.js";
import { readPool, writePool } from "./pool-file.js";
import {
  flagKeys,
  measuredKeys,
  type NamedSetup,
  reviewKeys,
  type Setup,
  type StepKeys,
  stepKeys,
  verifierSizes,
} from "./setup.js";

export function readSetup(path: string): NamedSetup {
  const step: Section = {
    name: "a set-up's step",
    settings: declaredIn({ ...flagKeys.shape, ...verifierSizes }),
    aliases: { mitigations: "mitigation" },
    others: {
      mitigation: (value) => plainValues(value).join(","),
      lessons: (value) => (Array.isArray(value) ? value : relativeTo(path, plainValues(value).join())),
      instructions: (value) => (typeof value === "string" ? value.trim() : value),
      example: readExample,
      pool: (value) => readPool(relativeTo(path, plainValues(value).join())),
      when: (value) => value,
    },
  };
  const readSteps = (steps: unknown): unknown => {
    if (!isRecord(steps))
      throw new Error('give each step\'s name with its keys, as in "extract_dates: { mitigation: retry }".');
    const entries = Object.entries(steps).map(([name, keys]) => {
      const where = `${path}: step ${name}`;
      if (!isRecord(keys)) throw new SetupError(`${where} must have keys, such as "{ mitigation: retry }".`);
      return [name, readSection(keys, step, path, where)];
    });
    return Object.fromEntries(entries);
  };
  const inCamelCase = (value: unknown): unknown =>
    mapKeys(Object(value), (key) => key.replace(/-(\w)/g, (_all, letter) => letter.toUpperCase()));
  const top: Section = {
    ...step,
    name: "a set-up",
    others: { ...step.others, steps: readSteps, fields: (value) => value, review: inCamelCase, measured: inCamelCase },
  };
  return parseSetup(readSection(readMapping(path, "model: granite3.3:2b"), top, path), path);
}

/** Every value in the file is read as text, so the answer stands there as JSON text, which keeps its types. */
function readExample(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(readExample);
  const answer = isRecord(value) && typeof value.answer === "string" ? tryParseJson(value.answer) : undefined;
  if (answer === undefined) throw new Error(`give its data, and its answer as JSON in quotes, such as '{"total": 5}'.`);
  const { turns } = Object(value);
  return { ...Object(value), answer, turns: typeof turns === "string" ? (tryParseJson(turns) ?? turns) : turns };
}

/** Checks a set-up that is plain data. `source` names it in messages, and `spell` its keys. */
export function parseSetup(
  { steps = {}, fields, review, measured, ...top }: Setup,
  source: string,
  spell = kebab,
): NamedSetup {
  const keysAt = (keys: object, where: string): StepKeys => {
    const unknown = Object.keys(keys).find((key) => !(key in stepKeys.shape));
    if (unknown)
      throw new SetupError(`${where}: "${unknown}" is not a key. The keys are ${listed(Object.keys(stepKeys.shape))}.`);
    return parseSettings(stepKeys, keys, where, spell);
  };
  return {
    ...keysAt(top, source),
    steps: Object.fromEntries(
      Object.entries(steps).map(([name, keys]) => [name, keysAt(keys, `${source}: step ${name}`)]),
    ),
    fields: fields && parseSettings(fieldsSchema, fields, `${source}: fields`, String),
    review: review && parseSettings(reviewKeys, review, `${source}: review`, spell),
    measured: measured && parseSettings(measuredKeys, measured, `${source}: measured`, spell),
    source,
  };
}

function mapKeys(record: object, change: (key: string) => string): Record<string, unknown> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [change(key), value]));
}

const HEAD = `# A set-up that chaingrade wrote. It holds all that "chaingrade apply" or "serve" needs, beside the chain or agent and a server.
# After an edit, the measured rate no longer holds: measure it again with "chaingrade run --setup".
`;

/** Reading a file normalizes no-break spaces and accents, which would change a prompt, so such text is written escaped. */
const exactText: ScalarTag = {
  tag: "tag:yaml.org,2002:str",
  default: true,
  identify: (value) =>
    typeof value === "string" && (/[\u00a0\u202f\p{Bidi_Control}]/u.test(value) || value !== value.normalize("NFC")),
  resolve: (written) => written,
  stringify: ({ value }) => asciiJson(value),
};

const NO_CHECKSUM = "none";
/** The checksum under `measured`, with all the text before it. */
const CHECKSUM = /^(.*\n(?:measured| {2}"measured"):.*?\bchecksum"?: "?)(\w+)/s;

/** The text with a checksum of itself, by which a person's later edit is noticed. */
function withChecksum(text: string): string {
  const checksum = `c${textHash(text.replace(CHECKSUM, `$1${NO_CHECKSUM}`))}`;
  return text.replace(CHECKSUM, `$1${checksum}`);
}

const SETUP_FILE: FileKind = {
  name: "a set-up that chaingrade wrote and nobody has edited",
  fix: "Choose another name.",
  recognizes(_start, path) {
    const text = readTextFile(path, LIMITS.dataSetBytes);
    return /^(measured| {2}"measured"):/m.test(text) && text === withChecksum(text);
  },
};

/** Refuses a path that holds anything but a set-up as chaingrade wrote it. */
export const checkSetupPath = (path: string): void => requireReplaceable(path, SETUP_FILE);

export const stemOfSetup = (path: string): string => path.replace(/\.(ya?ml|json)$/i, "");

export function writeSetup(path: string, { steps = {}, fields, review, measured, ...top }: Setup): void {
  checkSetupPath(path);
  const asText = ({ data, turns, answer }: Example): object => ({
    data,
    turns: turns && jsonText(turns),
    answer: jsonText(answer),
  });
  const written = ({ example, pool, ...keys }: StepKeys): object => ({
    ...mapKeys(keys, kebab),
    pool: pool && writePool(stemOfSetup(path), pool),
    example: example && (Array.isArray(example) ? example.map(asText) : asText(example)),
  });
  const content = {
    format: 1,
    ...written(top),
    fields,
    review: review && mapKeys(review, kebab),
    steps: Object.fromEntries(Object.entries(steps).map(([name, keys]) => [name, written(keys)])),
    measured: measured && { ...mapKeys(measured, kebab), checksum: NO_CHECKSUM },
  };
  const options = {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    customTags: <Tags extends unknown[]>(tags: Tags) => [exactText, ...tags],
  };
  const text = /\.json$/i.test(path) ? `${asciiJson(content, 2)}\n` : HEAD + yaml().stringify(content, options);
  saveOwnFile(path, withChecksum(text), SETUP_FILE);
}
