// A program written against release 0.1.0, with each type that it exported. It must always compile.
import {
  type Chain,
  type ChatRequest,
  type Comparison,
  compare,
  defineChain,
  expenseChain,
  type Log,
  type Model,
  mock,
  ollama,
  openai,
  type Reply,
  type RunOptions,
  readLog,
  run,
  type Summary,
  summarize,
  type TypedChain,
} from "chaingrade";

const started: TypedChain<number, Record<never, never>> = defineChain({ name: "n", cases: [{ text: "1", truth: 1 }] });
const chain: Chain = expenseChain({ rates: { GBP: 1.27 }, limits: { total: 1, item: 1, meals: 1, days: 1 } });

const model: Model = {
  name: "mine",
  chat: async ({ messages, sampling, seed, tag }: ChatRequest): Promise<Reply> => ({
    text: `${messages[0]?.content} ${sampling.maxTokens} ${seed} ${tag.step}`,
    stop: "length",
    promptTokens: 1,
    outputTokens: null,
    seconds: 1,
  }),
  describe: async ({ nativeTools, think }) => ({ digest: `${nativeTools} ${think}`, maxContext: 1 }),
  warmUp: async () => {},
};

const options: Required<RunOptions>[] = [];
const released: RunOptions = {
  ...{ chain, model, verifier: ollama({ model: "a", host: "b", timeout: 1 }), out: "", cache: "" },
  ...{ docs: 1, seed: 1, hard: true, traps: [""], items: 1, documents: "", epochs: 1, lessons: "" },
  ...{ mitigation: "", attempts: 1, votes: 3, temperature: 0, maxTokens: 1, context: 1, concurrency: 1 },
  ...{ maxTime: 1, maxCalls: 1, maxTotalTokens: 1, overwrite: true, signal: AbortSignal.abort() },
  think: "low",
  tools: "native",
};
// A spread is not checked for unknown keys, so each is also read.
const read = options.map((o) => [
  ...[o.chain, o.verifier, o.out, o.cache, o.docs, o.seed, o.hard, o.traps, o.items, o.documents, o.epochs, o.lessons],
  ...[o.mitigation, o.attempts, o.votes, o.temperature, o.maxTokens, o.context, o.concurrency, o.maxTime, o.maxCalls],
  ...[o.maxTotalTokens, o.overwrite, o.signal],
]);

const logs: [Log, Log] = [await run(released), await readLog("", { tolerance: 1 })];
const summary: Summary = summarize(await run({ model: mock({ inject: [], recall: 1, falseFlags: 0 }) }));
const comparison: Comparison = compare(...logs);

// A program may have a case for each of these, so none may gain a member.
const verdict: "better" | "worse" | "inconclusive" | undefined = comparison.pairs[0]?.verdict;
const result: "passed" | "silent" | "visible" | undefined = logs[0].results[0]?.result;
const outcome: "success" | "format_error" | "tool_error" | "wrong_value" | undefined = logs[0].results[0]?.outcomes.a;

export default [started, read, summary, verdict, result, outcome, openai({ model: "a", host: "b", apiKey: "c" })];
