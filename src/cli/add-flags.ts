import { type Command, InvalidArgumentError, Option } from "commander";
import type { z } from "zod";
import { messageOf } from "../base/errors.js";
import { type Declared, declaredIn, kebab, readSetting } from "../base/settings.js";

/** Settings by the heading that they stand under in a command's help. */
export type FlagGroups = Record<string, z.ZodRawShape>;

/** Makes a flag of each setting. Its default is left to the schema, so that a command can tell what was typed. */
export function addFlags(command: Command, groups: FlagGroups): void {
  for (const [heading, shape] of Object.entries(groups)) {
    for (const declared of declaredIn(shape)) {
      const option = optionFor(declared).helpGroup(`${heading}:`);
      command.addOption(option.makeOptionMandatory(declared.isRequired));
      if (declared.value && !declared.list) warnOfRepeats(command, option);
    }
  }
}

function optionFor(declared: Declared): Option {
  const { key, value, help, fallback } = declared;
  const shown = ["string", "number"].includes(typeof fallback) ? `${help} (default: ${fallback})` : help;
  if (!value) return new Option(`--${fallback === true ? "no-" : ""}${kebab(key)}`, shown);
  return new Option(`--${kebab(key)} ${value}`, shown).argParser((written, earlier) => {
    try {
      return readSetting(declared, written, earlier);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

/** If a flag that takes one value is repeated, the last wins. The user probably meant both, and so gets a warning. */
function warnOfRepeats(command: Command, option: Option): void {
  const given = new Set<unknown>();
  command.on(`option:${option.name()}`, (value) => {
    if (given.has(value) || given.add(value).size !== 2) return;
    // The values are not quoted, since a host may hold a password.
    process.stderr.write(`warning: ${option.long} is given more than once. Only the last counts.\n`);
  });
}
