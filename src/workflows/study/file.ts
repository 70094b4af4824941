import { dirname, isAbsolute, join } from "node:path";
import type { Command, Option } from "commander";
import { parse } from "yaml";
import { messageOf, SetupError } from "../../base/errors.js";
import { readTextFile } from "../../base/files.js";
import { isRecord } from "../../base/json.js";
import { kebab } from "../../base/settings.js";
import { listed } from "../../base/words.js";
import type { Flags } from "../../cli/options.js";
import { runSettings } from "../../evaluation/settings.js";

const FORMAT = 1;
/** Read from where the file is, so that a study means the same from any folder. */
const PATHS = ["chain", "documents", "lessons", "out"];
/** These belong to one start, and one of them throws work away. */
const FLAGS_ONLY = ["overwrite", "dryRun", "json"];
const LISTS = ["models", "mitigation", "traps", "inject", "param"];
const CELL_KEYS = ["models", "mitigation", "hard", "docs", "lessons", "think"];
const ALIASES: Record<string, string> = { mitigations: "mitigation", model: "models", params: "param" };
const TRUTHS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

/** A study file's keys are the command's flags, and its values go through the flags' own parsers. */
export function readStudyFile(path: string, command: Command): Flags & { cells?: Flags[] } {
  const options = command.options.filter((option) => !FLAGS_ONLY.includes(option.attributeName()));
  const entries = readMapping(path);
  const [format = String(FORMAT), cells] = ["format", "cells"].map(
    (name) => entries.find(([key]) => nameOf(key) === name)?.[1],
  );
  if (format !== String(FORMAT)) {
    throw new SetupError(
      `${path} has format ${format}, but this chaingrade reads format ${FORMAT}. Correct it, or upgrade chaingrade.`,
    );
  }
  const place = { where: path, folder: dirname(path), what: "study" };
  const flags = flagsOf(entries, options, place, ["format", "cells"]);
  if (cells === undefined) return flags;

  if (!Array.isArray(cells) || cells.length === 0 || !cells.every(isRecord)) {
    throw new SetupError(`${path}: cells must be a list, with entries such as "- { model: qwen3:8b, docs: 40 }".`);
  }
  const cellOptions = options.filter((option) => CELL_KEYS.includes(option.attributeName()));
  return {
    ...flags,
    cells: cells.map((cell, index) =>
      flagsOf(Object.entries(cell), cellOptions, { ...place, where: `${path}: cell ${index + 1}`, what: "cell" }),
    ),
  };
}

function nameOf(key: string): string {
  const spelled = kebab(key.replace(/^[A-Z]+/, (start) => start.toLowerCase())).replaceAll("_", "-");
  return ALIASES[spelled] ?? spelled;
}

function flagsOf(
  entries: [string, unknown][],
  options: Option[],
  { where, folder, what }: Record<"where" | "folder" | "what", string>,
  otherKeys: string[] = [],
): Flags {
  const keys = [...options.map((option) => kebab(option.attributeName())), ...otherKeys];
  const flags: Flags = {};
  for (const [index, [key, value]] of entries.entries()) {
    const name = nameOf(key);
    if (!keys.includes(name)) {
      throw new SetupError(`${where}: "${key}" is not a key of a ${what}. The keys are ${listed(keys)}.`);
    }
    if (entries.slice(0, index).some(([earlier]) => nameOf(earlier) === name)) {
      throw new SetupError(`${where}: "${key}" is given twice. Keep one.`);
    }
    const option = options[keys.indexOf(name)];
    try {
      if (option) flags[option.attributeName()] = flagValue(option, value, folder);
    } catch (error) {
      throw new SetupError(`${where}: ${key}: ${messageOf(error)}`);
    }
  }
  const [issue] = runSettings.omit({ mitigation: true }).safeParse(flags).error?.issues ?? [];
  if (issue) throw new SetupError(`${where}: ${kebab(String(issue.path[0]))} ${issue.message}.`);
  return flags;
}

function readMapping(path: string): [string, unknown][] {
  let content: unknown;
  const text = readTextFile(path).replace(/[\u00a0\u202f]/g, " ");
  try {
    // Every value stays text, so that a tag such as 1.10 is not taken for a number.
    content = parse(text, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    // Only the first line: the rest quotes the file, where a host may hold a password.
    throw new SetupError(
      `${path} is not valid YAML: ${messageOf(error).split("\n")[0]?.replace(/:$/, "")}. Correct it there.`,
    );
  }
  if (!isRecord(content)) {
    throw new SetupError(`${path} must hold keys and values, such as "models: [qwen3:4b, qwen3:8b]".`);
  }
  return Object.entries(content);
}

function flagValue(option: Option, value: unknown, folder: string): unknown {
  const name = option.attributeName();
  const values =
    name === "param" && isRecord(value) ? Object.entries(value).map(([key, part]) => `${key}=${part}`) : [value].flat();
  if (values.length > 1 && !LISTS.includes(name)) throw new Error("give one value, not a list.");
  if (values.length === 0 || values.includes("") || values.includes(null)) {
    throw new Error("it has no value. Give one, or remove the key.");
  }
  return values.reduce<unknown>((earlier, entry) => {
    if (typeof entry !== "string") {
      throw new Error("give plain values. Put one that holds a colon or a comma in quotes.");
    }
    const text = entry.trim().replace(/^[“”‘’](.*)[“”‘’]$/, "$1");
    const truth = TRUTHS[text.toLowerCase()];
    if (!option.required && truth !== undefined) return truth;
    if (!option.required && !option.optional) throw new Error("give true or false.");
    if (PATHS.includes(name)) return isAbsolute(text) ? text : join(folder, text);
    return option.parseArg ? option.parseArg(text, earlier) : text;
  }, undefined);
}
