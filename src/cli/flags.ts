import { type NamedSetup, withFlags } from "../answer/setup/setup.js";
import { readSetup } from "../answer/setup/setup-file.js";
import type { SubjectFlags } from "./load.js";

/** Flags as commander parsed them. A command checks the others that it uses against a schema. */
export interface Flags extends Record<string, unknown>, SubjectFlags {
  json?: boolean;
  html?: boolean;
  out?: string;
  tolerance?: number;
}

/** Reads the file that `--setup` names. The other flags fill in what it leaves open. */
export function setupFrom(flags: Flags): NamedSetup {
  return withFlags(flags, typeof flags.setup === "string" ? readSetup(flags.setup) : {});
}
