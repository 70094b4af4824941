import { dirname, isAbsolute, join } from "node:path";
import type { Command, Option } from "commander";
import { parse } from "yaml";
import { messageOf, SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { isRecord } from "../base/json.js";
import { listed } from "../base/words.js";
import { kebab, runSettings } from "../experiment/settings.js";
import type { Flags } from "./options.js";

const FORMAT = 1;
/** Read from where the file is, so that a study means the same from any folder. */
const PATHS = ["chain", "documents", "lessons", "out"];
/** These belong to one start, and one of them throws work away. */
const FLAGS_ONLY = ["overwrite", "dryRun", "json"];
const LISTS = ["models", "mitigation", "traps", "inject", "param"];
const ALIASES: Record<string, string> = { mitigations: "mitigation", model: "models", params: "param" };
const TRUTHS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

/** A study file's keys are the command's flags, and its values go through the flags' own parsers. */
export function readStudyFile(path: string, command: Command): Flags {
  const entries = readMapping(path);
  const options = command.options.filter((option) => !FLAGS_ONLY.includes(option.attributeName()));
  const flags: Flags = {};
  for (const [key, value] of entries) {
    const spelled = kebab(key.replace(/^[A-Z]+/, (start) => start.toLowerCase())).replaceAll("_", "-");
    const name = ALIASES[spelled] ?? spelled;
    if (name === "format") {
      if (value === String(FORMAT)) continue;
      throw new SetupError(
        `${path} has format ${value}, but this chaingrade reads format ${FORMAT}. Correct it, or upgrade chaingrade.`,
      );
    }
    const option = options.find((candidate) => kebab(candidate.attributeName()) === name);
    if (!option) {
      throw new SetupError(
        `${path}: "${key}" is not a key of a study. The keys are ${listed(options.map((o) => kebab(o.attributeName())))}.`,
      );
    }
    if (option.attributeName() in flags) throw new SetupError(`${path}: "${key}" is given twice. Keep one.`);
    try {
      flags[option.attributeName()] = flagValue(option, value, dirname(path));
    } catch (error) {
      throw new SetupError(`${path}: ${key}: ${messageOf(error)}`);
    }
  }
  const [issue] = runSettings.omit({ mitigation: true }).safeParse(flags).error?.issues ?? [];
  if (issue) throw new SetupError(`${path}: ${kebab(String(issue.path[0]))} ${issue.message}.`);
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
