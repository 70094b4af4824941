import { type Command, InvalidArgumentError } from "commander";

/** Ranges are checked where the options are used. This only refuses what is not a number. */
export function number(text: string): number {
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim())) throw new InvalidArgumentError("Give a number.");
  return Number(text);
}

const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600 };

function duration(text: string): number {
  const [, amount, unit = "s"] = /^(\d+\.?\d*|\.\d+)([smh])?$/.exec(text.trim()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Give seconds, or a time such as 90m or 8h.");
  return Number(amount) * (SECONDS_IN[unit] ?? 1);
}

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((entry) => entry.trim()),
];

type Group = (command: Command) => Command;

export const chainOptions: Group = (command) =>
  command
    .optionsGroup("Chain and documents:")
    .option("--chain <file>", "your own chain, a .ts or .js file (default: the expense chain)")
    .option("--param <key=value>", "a parameter for that file's default export; repeatable", repeated)
    .option("--seed <n>", "seeds the documents and the sampling (default: 42)", number)
    .option("--hard", "add traps: scan noise, shuffled items, a VOIDED line, a wrong total")
    .option("--traps <list>", "single traps: noise, shuffle, voided, wrong_total, injection", commaList)
    .option("--items <n>", "items in a document, 1 to 40 (default: 5 to 7)", number);

export const documentOptions: Group = (command) =>
  chainOptions(command)
    .option("--docs <n>", "how many documents (default: 8, or all of a folder)", number)
    .option("--documents <dir>", "your own documents: <id>.txt with <id>.truth.json");

export const serverOptions: Group = (command) =>
  command
    .option("--host <url>", "the server (default: OLLAMA_HOST, or else 127.0.0.1:11434)")
    .option("--api <name>", "ollama, or openai for llama.cpp's server, vLLM and LM Studio (default: ollama)")
    .option(
      "--timeout <seconds>",
      "give up on a call after this much silence, and on a tool after this long (default: 300)",
      duration,
    )
    .option("--temperature <t>", "(default: 0.2)", number)
    .option("--max-tokens <n>", "longest reply (default: 700; more for large documents and with --think)", number)
    .option("--context <tokens>", "context window (default: what the longest exchange needs)", number)
    .option("--think [level]", "let the model think; a level is low, medium or high, or off");

export const callOptions: Group = (command) =>
  serverOptions(command)
    .option("--verifier-model <tag>", "another model as the verifier")
    .option("--verifier-think [level]", "let the verifier think, at a level or off (default: as --think, if it can)")
    .option("--tools <mode>", "text, which every model can do, or native (default: text)")
    .option("--concurrency <n>", "calls at once (default: 1)", number)
    .option("--no-cache", "neither reuse calls from runs/.cache nor store them there");

export const mitigationOptions: Group = (command) =>
  command
    .option("--attempts <n>", "attempts a step, shared by retry, guard and verify (default: 2)", number)
    .option("--votes <n>", "samples for vote (default: 3)", number)
    .option("--lessons <file>", "lessons for the prompts, from `learn`")
    .option("--epochs <k>", "run each document k times, and report pass^k (default: 1)", number);

export const mockOptions: Group = (command) =>
  command
    .optionsGroup("The mock (simulated):")
    .option("--mock", "an oracle in place of a model, perfect unless faults are injected")
    .option(
      "--inject <step=class[@rate]>",
      "format_error, tool_error, wrong_value or infra_error; repeatable",
      repeated,
    )
    .option("--recall <rate>", "share of wrong answers that its verifier fails (default: 1)", number)
    .option("--false-flags <rate>", "share of right answers that its verifier fails (default: 0)", number);

export const budgetOptions: Group = (command) =>
  command
    .optionsGroup("Budgets (each stops with exit 3; the same command goes on):")
    .option("--max-time <time>", "seconds, or a time such as 90m or 8h", duration)
    .option("--max-calls <n>", "calls from this start", number)
    .option("--max-total-tokens <n>", "prompt and output tokens from this start", number);

export const jsonOption: Group = (command) => command.option("--json", "print one JSON value in place of the text");

export const htmlOption: Group = (command) =>
  command.option("--html", "also write one offline page, to explore every step of every document");

export const toleranceOption: Group = (command) =>
  command.option("--tolerance <cents>", "re-grade: amounts within this many cents count as right", number);

export const MITIGATION_HELP =
  "none, or a comma list of retry, verify, constrain, json, example, vote, guard, code, fuse, lessons, each optionally bound to steps, as in vote:convert_amounts+sum_categories";

/** Flags as commander parsed them. Each command checks the ones it uses against a schema. */
export type Flags = Record<string, unknown>;

export interface ChainFlags extends Flags {
  chain?: string;
  param?: string[];
}

export interface OutputFlags extends Flags {
  json?: boolean;
  html?: boolean;
  out?: string;
  tolerance?: number;
}
