import { join } from "node:path";
import type { ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { note } from "../output.js";
import { RUNS_FOLDER } from "../paths.js";
import { conduct } from "./study.js";

/** Made-up faults, for steps that are about 88% right. */
const FAULTS = [
  "extract_dates=wrong_value@0.03",
  "extract_items=format_error@0.08",
  "extract_items=wrong_value@0.07",
  "categorize=format_error@0.05",
  "categorize=wrong_value@0.05",
  "request_rates=tool_error@0.12",
  "convert_amounts=wrong_value@0.24",
  "sum_categories=format_error@0.03",
  "sum_categories=wrong_value@0.15",
  "policy_check=wrong_value@0.08",
  "final_summary=format_error@0.05",
];

export async function demo(flags: OutputFlags): Promise<ExitCode> {
  const mock = { mock: true, inject: FAULTS, recall: 0.8, falseFlags: 0.05 };
  const ending = await conduct(
    { docs: 100, out: join(RUNS_FOLDER, "demo"), ...flags, ...mock, overwrite: true },
    "study",
  );
  note(
    "\nThe mock reads no text, so hard documents do not trouble it. For a real model:\n  chaingrade study --models TAG",
  );
  return ending;
}
