import type { Eventual } from "../base/eventual.js";
import type { ExitCode } from "./exit-codes.js";

interface Definition {
  /** Its heading in the help. */
  group: string;
  /** Its arguments. */
  takes?: string;
  summary: string;
  examples: string[];
  /** The command gets its arguments and then its flags. If it returns no exit code, it has succeeded. */
  load(): Promise<(...args: never[]) => Eventual<ExitCode> | Eventual<void>>;
}

const MEASURE = "Measure:";
const USE = "Use what you measured:";
const DECIDE = "Read and decide:";
const DOCUMENTS = "Documents and chains:";

export const COMMANDS = {
  demo: {
    group: MEASURE,
    summary: "four experiments, optimize, and an agent from failing to served, on the mock; needs no model",
    examples: ["demo"],
    load: async () => (await import("./commands/demo.js")).demo,
  },
  run: {
    group: MEASURE,
    summary: "one experiment: a model, a mitigation, some documents",
    examples: [
      "run --model granite3.3:2b --docs 40",
      "run --model granite3.3:2b --docs 40 --hard --mitigation retry",
      "run --setup setup.yaml --docs 40 --save-setup measured.yaml",
      "run --documents tickets.csv --expect refund --model granite3.3:2b -- python3 agent.py",
      "run --mock --docs 100 --inject sum_categories=wrong_value@0.2",
    ],
    load: async () => (await import("./commands/run.js")).run,
  },
  study: {
    group: MEASURE,
    takes: "[file]",
    summary: "models × mitigations on the same documents, ranked; from flags or a YAML file",
    examples: [
      "study --models smollm2:1.7b,granite3.3:2b --docs 40",
      "study --models granite3.3:2b --mitigation none --mitigation constrain,code --docs 80 --target 0.95",
      "study study.yaml --dry-run",
    ],
    load: async () => (await import("./commands/study.js")).study,
  },
  optimize: {
    group: MEASURE,
    summary: "finds each step's best model and mitigations, and confirms the mix on fresh documents",
    examples: [
      "optimize --models smollm2:1.7b,granite3.3:2b --target 0.95 --max-time 8h",
      "optimize --models granite3.3:2b --chain my-chain/chain.ts --documents labelled.csv --dry-run",
      "optimize --models granite3.3:2b --documents tickets.csv --expect refund -- python3 agent.py",
    ],
    load: async () => (await import("./commands/optimize.js")).optimize,
  },
  audit: {
    group: MEASURE,
    summary: "tests a verifier on right answers, and on wrong ones of known size",
    examples: [
      "audit --model granite3.3:2b --mitigation constrain",
      "audit --model smollm2:1.7b --verifier-model granite3.3:2b --steps sum_categories",
    ],
    load: async () => (await import("./commands/audit.js")).audit,
  },
  apply: {
    group: USE,
    summary: "runs a set-up on new documents, which need no truth",
    examples: [
      "apply --setup measured.yaml --documents inbox --out answers.jsonl",
      "apply --agent agent.ts --setup measured.yaml --documents inbox --out answers.csv",
    ],
    load: async () => (await import("./commands/apply.js")).apply,
  },
  serve: {
    group: USE,
    summary: "answers your agent in production under a set-up; give the agent its address as the base URL",
    examples: ["serve --setup runs/refunds.optimized.yaml --port 8600", "serve --forbid delete_account"],
    load: async () => (await import("./commands/serve.js")).serve,
  },
  report: {
    group: DECIDE,
    takes: "<log>",
    summary: "rebuilds a log's reports",
    examples: ["report runs/granite3.3-2b_none.jsonl --html", "report runs/granite3.3-2b_none.jsonl --tolerance 5"],
    load: async () => (await import("./commands/report.js")).report,
  },
  regrade: {
    group: DECIDE,
    takes: "<log>",
    summary: "scores a log's replies again with today's chain, into a new log; needs no model",
    examples: ["regrade runs/granite3.3-2b_none.jsonl", "regrade baseline.jsonl --chain my-chain/chain.ts --replace"],
    load: async () => (await import("./commands/regrade.js")).regrade,
  },
  trace: {
    group: DECIDE,
    takes: "<log>",
    summary: "one document, step by step: asked, answered, expected",
    examples: ["trace runs/granite3.3-2b_none.jsonl --doc-id 3", "trace runs/tickets.jsonl --doc T-17"],
    load: async () => (await import("./commands/trace.js")).trace,
  },
  compare: {
    group: DECIDE,
    takes: "<logs...>",
    summary: "a paired comparison; the first log is the baseline",
    examples: ["compare runs/granite3.3-2b_none.jsonl runs/granite3.3-2b_retry.jsonl"],
    load: async () => (await import("./commands/compare.js")).compare,
  },
  gate: {
    group: DECIDE,
    takes: "<baseline> <candidate>",
    summary: "for CI: exits 1 if the candidate has regressed, and 3 if undecided",
    examples: ["gate baseline.jsonl candidate.jsonl --junit gate.xml"],
    load: async () => (await import("./commands/gate.js")).gate,
  },
  simulate: {
    group: DECIDE,
    summary: "the compound model: what step accuracy does to a chain; needs no model",
    examples: [
      "simulate --accuracy 0.85 --steps 10",
      "simulate --visible 0.3 --false-flags 0.1",
      "simulate --from runs/granite3.3-2b_none.jsonl",
    ],
    load: async () => (await import("./commands/simulate.js")).simulate,
  },
  learn: {
    group: DECIDE,
    takes: "<logs...>",
    summary: "turns recurring failures into lessons for the prompts",
    examples: ["learn runs/granite3.3-2b_none.jsonl", "run --model granite3.3:2b --seed 7 --lessons lessons.md"],
    load: async () => (await import("./commands/learn.js")).learn,
  },
  "show-doc": {
    group: DOCUMENTS,
    summary: "one document, then its truth",
    examples: ["show-doc --doc-id 1 --seed 42 --hard"],
    load: async () => (await import("./commands/show-doc.js")).showDoc,
  },
  generate: {
    group: DOCUMENTS,
    summary: "writes documents and their truth to a folder",
    examples: ["generate --docs 20 --hard --out claims"],
    load: async () => (await import("./commands/generate.js")).generate,
  },
  label: {
    group: DOCUMENTS,
    takes: "<dir>",
    summary: "has a model draft the truth of your own documents, for you to correct",
    examples: ["label claims --model granite3.3:2b", "label claims --confirm"],
    load: async () => (await import("./commands/label.js")).label,
  },
  init: {
    group: DOCUMENTS,
    takes: "<dir>",
    summary: "writes a small working chain, or an agent, to start from",
    examples: ["init my-chain", "init my-agent --agent", "check --chain my-chain/chain.ts"],
    load: async () => (await import("./commands/init.js")).init,
  },
  check: {
    group: DOCUMENTS,
    summary: "tests a chain's grader, or an agent's labels, before you trust it; exits 1 on a fault",
    examples: ["check --chain my-chain/chain.ts", "check --agent agent.ts --documents tickets.csv"],
    load: async () => (await import("./commands/check.js")).check,
  },
} satisfies Record<string, Definition>;

export type CommandName = keyof typeof COMMANDS;
