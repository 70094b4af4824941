// Settings in a YAML file, as people write them. A key is a flag's name, and its value reads as the flag's would.
import { dirname, isAbsolute, join } from "node:path";
import { messageOf, SetupError } from "./errors.js";
import { readTextFile } from "./files.js";
import { isRecord } from "./json.js";
import { type Declared, kebab, readSetting } from "./settings.js";
import { listed } from "./words.js";
import { yaml } from "./yaml.js";

const FORMAT = "1";
const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

/** Describes the keys that one YAML mapping may have. */
export interface Section {
  /** What a message calls it, such as "a study". */
  name: string;
  settings: readonly Declared[];
  /** Keys with a reader of their own, which gets the raw YAML value. They take precedence over `settings`. */
  others?: Record<string, (value: unknown) => unknown>;
  /** Settings that take one value as a flag, and a list of them here. */
  lists?: readonly string[];
  aliases?: Record<string, string>;
}

/** The mapping that a file holds, without its `format`. Every value stays text, so that a tag such as 1.10 is no number. */
export function readMapping(path: string, example: string): Record<string, unknown> {
  let content: unknown;
  const text = readTextFile(path).replace(/[\u00a0\u202f]/g, " ");
  try {
    content = yaml().parse(text, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    // Only the first line: the rest quotes the file, where a host may hold a password.
    throw new SetupError(
      `${path} is not valid YAML: ${messageOf(error).split("\n")[0]?.replace(/:$/, "")}. Correct it there.`,
    );
  }
  if (!isRecord(content)) throw new SetupError(`${path} must hold keys and values, such as "${example}".`);
  const key = Object.keys(content).find((name) => name.toLowerCase() === "format") ?? "format";
  const { [key]: format = FORMAT, ...rest } = content;
  if (format === FORMAT) return rest;
  throw new SetupError(
    `${path} has format ${format}, but this chaingrade reads format ${FORMAT}. Correct it, or upgrade chaingrade.`,
  );
}

export const relativeTo = (file: string, path: string): string => (isAbsolute(path) ? path : join(dirname(file), path));

/** Reads a mapping of the file at `path` into values under their settings' keys. `where` starts each error message. */
export function readSection(mapping: object, section: Section, path: string, where = path): Record<string, unknown> {
  const { settings, others = {}, lists = [], aliases = {} } = section;
  const keys = [...new Set([...settings.map(({ key }) => key), ...Object.keys(others)])];
  const values: Record<string, unknown> = {};
  for (const [written, value] of Object.entries(mapping)) {
    const spelled = kebab(written.replace(/^[A-Z]+/, (start) => start.toLowerCase())).replaceAll("_", "-");
    const key = keys.find((known) => kebab(known) === (aliases[spelled] ?? spelled));
    if (key === undefined) {
      throw new SetupError(
        `${where}: "${written}" is not a key of ${section.name}. The keys are ${listed(keys.map(kebab))}.`,
      );
    }
    if (key in values) throw new SetupError(`${where}: "${written}" is given twice. Keep one.`);
    const declared = settings.find((one) => one.key === key);
    try {
      const list = lists.includes(key) ? "repeats" : declared?.list;
      values[key] = others[key] ? others[key](value) : declared && readValue({ ...declared, list }, value, path);
    } catch (error) {
      throw error instanceof SetupError ? error : new SetupError(`${where}: ${written}: ${messageOf(error)}`);
    }
  }
  return values;
}

export function plainValues(value: unknown): string[] {
  const values = [value].flat();
  if (values.length === 0 || values.includes("") || values.includes(null)) {
    throw new Error("it has no value. Give one, or remove the key.");
  }
  return values.map((entry) => {
    if (typeof entry !== "string")
      throw new Error("give plain values. Put one that holds a colon or a comma in quotes.");
    return entry.trim().replace(/^[“”‘’](.*)[“”‘’]$/, "$1");
  });
}

function readValue(declared: Declared, value: unknown, path: string): unknown {
  const { list, isPath, value: placeholder } = declared;
  if (Array.isArray(value) && value.length > 1 && !list) throw new Error("give one value, not a list.");
  const read = (written: string): unknown => {
    const boolean = placeholder?.startsWith("<") ? undefined : BOOLEANS[written.toLowerCase()];
    if (boolean !== undefined) return boolean;
    if (placeholder === undefined) throw new Error("give true or false.");
    return isPath ? relativeTo(path, written) : (declared.read ?? String)(written);
  };
  return plainValues(value).reduce<unknown>(
    (earlier, entry) => readSetting({ ...declared, read }, entry, earlier),
    undefined,
  );
}
