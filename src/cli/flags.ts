import { type NamedSetup, withFlags } from "../answer/setup/setup.js";
import { readSetup } from "../answer/setup/setup-file.js";
import type { ChainSettings } from "../program/settings.js";

/** Flags as commander parsed them. Each command checks the ones it uses against a schema. */
export type Flags = Record<string, unknown>;

export type ChainFlags = Flags & ChainSettings & { agent?: string };

export interface OutputFlags extends Flags {
  json?: boolean;
  html?: boolean;
  out?: string;
  tolerance?: number;
}

/** The file that `--setup` names, with the other flags in what it leaves open. */
export function setupFrom(flags: Flags): NamedSetup {
  return withFlags(flags, typeof flags.setup === "string" ? readSetup(flags.setup) : {});
}
