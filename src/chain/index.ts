// What a chain is written with. The built-in chain imports nothing else.
export { SetupError } from "../base/errors.js";
export { amountsIn, linesIn, numbersIn, readFigure } from "../base/figures.js";
export type { Random } from "../base/random.js";
export { listed } from "../base/words.js";
export type { Problem } from "./agent-step.js";
export { type Case, type Chain, type Drafting, defineChain, type GeneratorInput } from "./define-chain.js";
export { defineStep } from "./define-step.js";
export { type Difference, daysBetween, moneyDifference } from "./difference.js";
export { addMoney, convertMoney, landsOnHalfCent, money } from "./money.js";
export { textKey } from "./text-key.js";
export { defineTool } from "./tool.js";
