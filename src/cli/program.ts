// The commands and their flags. Each command's code loads only when it runs, which keeps --help quick.
import { Command } from "commander";
import { VERSION } from "../base/version.js";
import { printable } from "../base/words.js";
import type { ExitCode } from "./exit-codes.js";
import {
  budgetOptions,
  callOptions,
  chainOptions,
  commaList,
  documentOptions,
  htmlOption,
  jsonOption,
  MITIGATION_HELP,
  mitigationOptions,
  mockOptions,
  number,
  repeated,
  serverOptions,
  toleranceOption,
} from "./options.js";
import { warnOfRepeats } from "./repeated-flags.js";

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  chaingrade ${line}`).join("\n")}`;

export const program = new Command("chaingrade")
  .description(
    "Measures how often a multi-step agent on a local model is right, which step is to blame, and what fixes it.",
  )
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError("Add --help for the options.")
  // A mistyped flag is echoed, and may hold a host with its password.
  .configureOutput({ outputError: (text, write) => write(printable(text.replace(/(:\/\/|=)[^\s']*:[^\s']*@/g, "$1"))) })
  .addHelpText(
    "after",
    `${examples("demo", "run --model qwen3:8b", "study --models qwen3:4b,qwen3:8b --docs 40")}

Exit codes:
  0 done, whatever the model scored    1 a gate or check failed
  2 usage or set-up    3 incomplete    130 interrupted`,
  );

interface Definition {
  summary: string;
  options: ((command: Command) => Command)[];
  examples: string[];
  /** Commander hands it the command's arguments, then its flags. */
  load(): Promise<(...args: never[]) => ExitCode | Promise<ExitCode>>;
}

function define(usage: string, definition: Definition): void {
  const command = program.command(usage).description(definition.summary);
  for (const add of definition.options) add(command);
  warnOfRepeats(command);
  command.addHelpText("after", examples(...definition.examples)).action(async (...args) => {
    process.exitCode = await Reflect.apply(await definition.load(), undefined, args);
  });
}

const group = (title: string) => (command: Command) => command.optionsGroup(title);
const modelOption = (command: Command): Command =>
  command.optionsGroup("Model:").option("--model <tag>", "the model, as the server names it");
const logOptions = (command: Command): Command =>
  jsonOption(command.optionsGroup("Output:"))
    .option("--out <file.jsonl>", "the log; reports lie beside it (default: named after the run, in runs/)")
    .option("--overwrite", "start again, where the default is to resume");

program.commandsGroup("Measure:");

define("demo", {
  summary: "four experiments on the mock, with simulated faults; needs no model",
  options: [
    (command) =>
      command
        .option("--docs <n>", "how many documents (default: 100)", number)
        .option("--seed <n>", "(default: 42)", number)
        .option("--out <dir>", "where the logs and reports go (default: runs/demo)"),
    htmlOption,
    jsonOption,
  ],
  examples: ["demo"],
  load: async () => (await import("./commands/demo.js")).demo,
});

define("run", {
  summary: "one experiment: a model, a mitigation, some documents",
  options: [
    modelOption,
    callOptions,
    documentOptions,
    (command) =>
      command.optionsGroup("Mitigation:").option("--mitigation <list>", `${MITIGATION_HELP} (default: none)`),
    mitigationOptions,
    mockOptions,
    budgetOptions,
    logOptions,
  ],
  examples: [
    "run --model qwen3:8b --docs 40",
    "run --model qwen3:8b --docs 40 --hard --mitigation retry",
    "run --mock --docs 100 --inject sum_categories=wrong_value@0.2",
  ],
  load: async () => (await import("./commands/run.js")).run,
});

define("study [file]", {
  summary: "models × mitigations on the same documents, ranked; from flags or a YAML file",
  options: [
    (command) => command.optionsGroup("Models:").option("--models <list>", "a comma list of models", commaList),
    callOptions,
    documentOptions,
    (command) =>
      command
        .optionsGroup("Mitigations:")
        .option(
          "--mitigation <list>",
          `one set-up; repeatable: ${MITIGATION_HELP} (default: none, retry, verify, and none on hard documents)`,
          repeated,
        ),
    mitigationOptions,
    (command) =>
      command
        .optionsGroup("Decision:")
        .option("--target <rate>", "find the cheapest set-up that is shown to reach this rate", number)
        .option("--until-decided", "stop each comparison once the sequential rule decides it; --docs is the cap")
        .option("--dry-run", "print the cells and the most calls that they can take"),
    mockOptions,
    budgetOptions,
    (command) =>
      command
        .optionsGroup("Output:")
        .option("--out <dir>", "where the logs and reports go (default: runs)")
        .option("--overwrite", "start every cell again, where the default is to resume"),
    htmlOption,
    jsonOption,
  ],
  examples: [
    "study --models qwen3:4b,qwen3:8b --docs 40",
    "study --models qwen3:8b --mitigation none --mitigation constrain,code --docs 80 --target 0.95",
    "study study.yaml --dry-run",
  ],
  load: async () => (await import("./commands/study.js")).study,
});

define("audit", {
  summary: "tests a verifier on right answers, and on wrong ones of known size",
  options: [
    modelOption,
    callOptions,
    documentOptions,
    (command) =>
      command
        .optionsGroup("Audit:")
        .option("--steps <list>", "the steps whose answers it judges (default: all)", commaList)
        .option("--repeats <n>", "how often each answer is judged (default: 2)", number)
        .option("--mitigation <name>", "constrain or json, to hold the verifier to its schema (default: none)"),
    mockOptions,
    budgetOptions,
    logOptions,
  ],
  examples: [
    "audit --model qwen3:8b --mitigation constrain",
    "audit --model qwen3:4b --verifier-model qwen3:14b --steps sum_categories",
  ],
  load: async () => (await import("./commands/audit.js")).audit,
});

program.commandsGroup("Read and decide:");

define("report <log>", {
  summary: "rebuilds a log's reports",
  options: [
    toleranceOption,
    (command) => command.option("--csv", "also write one row a step, for a spreadsheet"),
    htmlOption,
    jsonOption,
  ],
  examples: ["report runs/qwen3-8b_none.jsonl --html", "report runs/qwen3-8b_none.jsonl --tolerance 5"],
  load: async () => (await import("./commands/report.js")).report,
});

define("regrade <log>", {
  summary: "scores a log's replies again with today's chain, into a new log; needs no model",
  options: [
    (command) =>
      command
        .option("--chain <file>", "the run's chain, as it is now (default: the expense chain)")
        .option("--param <key=value>", "a parameter for that file's default export; repeatable", repeated)
        .option("--documents <dir>", "the run's folder, if its truths were corrected (default: as logged)")
        .option("--out <file.jsonl>", "the new log (default: <log>.regraded.jsonl)")
        .option("--overwrite", "write over a file that is at --out")
        .option("--replace", "give the new log the old one's name, and keep that as <log>.before-regrade.jsonl"),
    htmlOption,
    jsonOption,
  ],
  examples: ["regrade runs/qwen3-8b_none.jsonl", "regrade baseline.jsonl --chain my-chain/chain.ts --replace"],
  load: async () => (await import("./commands/regrade.js")).regrade,
});

define("trace <log>", {
  summary: "one document, step by step: asked, answered, expected",
  options: [
    (command) =>
      command
        .option("--doc-id <n>", "which document (default: 1)", number)
        .option("--epoch <n>", "which epoch (default: 1)", number),
    jsonOption,
  ],
  examples: ["trace runs/qwen3-8b_none.jsonl --doc-id 3"],
  load: async () => (await import("./commands/trace.js")).trace,
});

define("compare <logs...>", {
  summary: "a paired comparison; the first log is the baseline",
  options: [
    toleranceOption,
    (command) => command.option("--out <file.md>", "the report (default: beside the baseline, named after the logs)"),
    htmlOption,
    jsonOption,
  ],
  examples: ["compare runs/qwen3-8b_none.jsonl runs/qwen3-8b_retry.jsonl"],
  load: async () => (await import("./commands/compare.js")).compare,
});

define("gate <baseline> <candidate>", {
  summary: "for CI: exits 1 if the candidate has regressed",
  options: [
    (command) =>
      command
        .option("--margin <rate>", "the drop that a pass must rule out (default: 0.1)", number)
        .option("--min-rate <rate>", "also fail if the candidate's end-to-end rate is below this", number)
        .option("--strict", "fail when the result is inconclusive")
        .option("--junit <file>", "write JUnit XML")
        .option("--markdown <file>", "append Markdown, as to $GITHUB_STEP_SUMMARY"),
    toleranceOption,
    jsonOption,
  ],
  examples: ["gate baseline.jsonl candidate.jsonl --junit gate.xml"],
  load: async () => (await import("./commands/gate.js")).gate,
});

define("simulate", {
  summary: "the compound model: what step accuracy does to a chain; needs no model",
  options: [
    (command) =>
      command
        .option("--accuracy <rate>", "the chance that a step is right (default: 0.85)", number)
        .option("--steps <n>", "the chain's length (default: 10)", number)
        .option("--recall <rate>", "share of wrong answers that the verifier fails (default: 0.9)", number)
        .option("--false-flags <rate>", "share of right answers that it fails (default: 0)", number)
        .option(
          "--visible <rate>",
          "share of failures that code can see (default: all for retry, none for verify)",
          number,
        )
        .option("--from <log>", "take these from a real run, step by step")
        .option("--trials <n>", "chains in the Monte Carlo (default: 10000)", number)
        .option("--seed <n>", "seeds the Monte Carlo (default: 42)", number)
        .option("--out <file.md>", "the report (default: runs/simulate.md)")
        .option("--html", "also write a calculator: one offline page, with sliders"),
    jsonOption,
  ],
  examples: [
    "simulate --accuracy 0.85 --steps 10",
    "simulate --visible 0.3 --false-flags 0.1",
    "simulate --from runs/qwen3-8b_none.jsonl",
  ],
  load: async () => (await import("./commands/simulate.js")).simulate,
});

define("learn <logs...>", {
  summary: "turns recurring failures into lessons for the prompts",
  options: [
    (command) =>
      command
        .option("--out <file>", "the lessons file; an existing one is merged into (default: lessons.md)")
        .option("--budget <characters>", "the most lesson text for one step's prompt (default: 400)", number),
    jsonOption,
  ],
  examples: ["learn runs/qwen3-8b_none.jsonl", "run --model qwen3:8b --seed 7 --lessons lessons.md"],
  load: async () => (await import("./commands/learn.js")).learn,
});

program.commandsGroup("Documents and chains:");

define("show-doc", {
  summary: "one document, then its truth",
  options: [
    chainOptions,
    (command) =>
      command
        .option("--doc-id <n>", "which document (default: 1)", number)
        .option("--documents <dir>", "your own documents"),
    group("Output:"),
    jsonOption,
  ],
  examples: ["show-doc --doc-id 1 --seed 42 --hard"],
  load: async () => (await import("./commands/show-doc.js")).showDoc,
});

define("generate", {
  summary: "writes documents and their truth to a folder",
  options: [
    chainOptions,
    (command) =>
      command
        .option("--docs <n>", "how many documents (default: 8)", number)
        .optionsGroup("Output:")
        .requiredOption("--out <dir>", "gets <id>.txt and <id>.truth.json for each")
        .option("--overwrite", "replace files that hold something else"),
    jsonOption,
  ],
  examples: ["generate --docs 20 --hard --out claims"],
  load: async () => (await import("./commands/generate.js")).generate,
});

define("label <dir>", {
  summary: "has a model draft the truth of your own documents, for you to correct",
  options: [
    (command) =>
      command
        .option("--confirm", "turn the corrected drafts into truth files; needs no model")
        .option("--chain <file>", "a chain file with your currencies and limits")
        .option("--param <key=value>", "a parameter for that file's default export; repeatable", repeated),
    jsonOption,
    modelOption,
    serverOptions,
  ],
  examples: ["label claims --model qwen3:8b", "label claims --confirm"],
  load: async () => (await import("./commands/label.js")).label,
});

define("init <dir>", {
  summary: "writes a small working chain to start from",
  options: [],
  examples: ["init my-chain", "check --chain my-chain/chain.ts"],
  load: async () => (await import("./commands/init.js")).init,
});

define("check", {
  summary: "tests a chain's grader before you trust it; exits 1 on a fault",
  options: [documentOptions, group("Output:"), jsonOption],
  examples: ["check --chain my-chain/chain.ts"],
  load: async () => (await import("./commands/check.js")).check,
});
