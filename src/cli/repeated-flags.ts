import type { Command } from "commander";
import { commaList, repeated } from "./options.js";

/** Of a flag that takes one value, the last wins. Whoever gives two has usually meant both, and must hear of it. */
export function warnOfRepeats(command: Command): void {
  for (const option of command.options.filter(({ required, optional }) => required || optional)) {
    if (option.parseArg === repeated || option.parseArg === commaList) continue;
    const given = new Set<unknown>();
    command.on(`option:${option.name()}`, (value) => {
      // The values are not quoted, since a host may hold a password.
      if (!given.has(value) && given.add(value).size === 2)
        process.stderr.write(`warning: ${option.long} is given more than once. Only the last counts.\n`);
    });
  }
}
