import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { present } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import type { Optimization } from "../../workflows/optimize/optimize.js";
import { demoSettings } from "../command-settings.js";
import { serveConfirmed } from "../demo-serve.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadAgent } from "../load.js";
import { note } from "../output.js";
import { runOptimizeCommand } from "./optimize.js";
import { report } from "./report.js";
import { run } from "./run.js";
import { runStudyCommand } from "./study.js";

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

const AGENT_FAULTS = ["triage=format_error@0.2", "total=format_error@0.3", "total=wrong_value@0.02"];
const AGENT = fileURLToPath(new URL("../../../examples/agents/generated-tickets.ts", import.meta.url));

/** The faults that a mitigation can remove: code does the sums, and a constraint or a retry fixes the rest. */
const MENDABLE = FAULTS.filter((fault) => !/^(extract|categorize).*wrong_value/.test(fault));

const announce = (title: string): void => void process.stdout.write(`\n\n${title}\n\n`);

/** With `--json` only the study runs, because the output must be one JSON value. */
export async function demo(flags: Flags): Promise<ExitCode> {
  const { docs, out } = parseSettings(demoSettings, flags);
  const mock = { mock: true, recall: 0.8, falseFlags: 0.05, overwrite: true };
  const ofAgent = { ...mock, inject: AGENT_FAULTS, agent: AGENT, seed: flags.seed };
  let found: Optimization | undefined;
  const parts = [
    () => runStudyCommand({ ...flags, ...mock, docs, out, inject: FAULTS }, "study"),
    () => {
      announce("optimize, which finds a mix for each step and confirms it on fresh documents:");
      return runOptimizeCommand({ ...mock, inject: MENDABLE, seed: flags.seed, out: join(out, "optimized.yaml") });
    },
    () => {
      announce("An agent that runs as it is, with its calls graded and its failures replayed:");
      return run({ ...ofAgent, docs: 20, out: join(out, "agent.jsonl"), html: flags.html });
    },
    () => {
      announce("optimize on that agent, which is not changed:");
      return runOptimizeCommand(
        { ...ofAgent, target: 0.9, baselineDocs: 40, out: join(out, "agent.optimized.yaml") },
        (result) => {
          found = result;
        },
      );
    },
    async () => {
      announce("serve, with that set-up and the same tickets, and the report on its log:");
      const { result, runs } = present(found, "set-up");
      const log = join(out, "serve.jsonl");
      await serveConfirmed(await loadAgent(AGENT, []), result.setup, runs.confirmed.path, log);
      return report(log, {});
    },
  ];
  for (const part of flags.json ? parts.slice(0, 1) : parts) {
    const ending = await part();
    if (ending !== EXIT.done) return ending;
  }
  note(
    "\nThe mock reads no text, so hard documents do not trouble it. For a real model:\n  chaingrade study --models TAG",
  );
  return EXIT.done;
}
