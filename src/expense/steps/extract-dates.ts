import { defineStep } from "../../program/chain/index.js";
import type { Truth } from "../policy.js";
import { dates } from "./answers.js";

export const extractDates = defineStep({
  name: "extract_dates",
  input: (document) => document,
  instructions: "Find the start date and the end date of the trip in the expense claim.",
  schema: dates,
  expect: (_document, { start, end }: Truth) => ({ start, end }),
});
