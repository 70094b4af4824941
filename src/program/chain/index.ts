// What a chain is written with. The built-in chain imports nothing else.
export { readDate } from "../../base/dates.js";
export { SetupError } from "../../base/errors.js";
export { amountsIn, linesIn, numbersIn, readFigure } from "../../base/figures.js";
export type { Random } from "../../base/random.js";
export { listed } from "../../base/words.js";
export type { Case, Drafting, GeneratorInput } from "../../documents/definition.js";
export { type Difference, daysBetween, moneyDifference } from "../../step/difference.js";
export { addMoney, convertMoney, landsOnHalfCent, money } from "../../step/money.js";
export type { Problem } from "../../step/step.js";
export { textKey } from "../../step/text-key.js";
export { defineTool } from "../../step/tool.js";
export { type Chain, defineChain } from "./define/define-chain.js";
export { defineStep } from "./define/define-step.js";
