// Everything that is exported here stays supported. docs/library.md describes it.
export { z } from "zod";
export type { Comparison } from "./analysis/comparison.js";
export type { Summary } from "./analysis/summary.js";
export { SetupError } from "./base/errors.js";
export { type Chain, defineChain, type TypedChain } from "./chain/define-chain.js";
export { defineStep } from "./chain/define-step.js";
export { defineTool } from "./chain/tool.js";
export type { Applied } from "./execution/apply.js";
export type { Setup } from "./execution/setup.js";
export { expenseChain } from "./expense/chain.js";
export { type ApplyOptions, apply } from "./library/apply.js";
export { compare, type Log, readLog, summarize } from "./library/log.js";
export { mock } from "./library/models.js";
export { type RunOptions, run } from "./library/run.js";
export type { ChatRequest, Model, Reply } from "./models/model.js";
export { ollama } from "./models/ollama.js";
export { openai } from "./models/openai.js";
