import { defineStep } from "../../chain/index.js";
import type { Truth } from "../policy.js";
import { dates } from "./answers.js";

export const extractDates = defineStep({
  name: "extract_dates",
  input: (document) => document,
  instructions: "Find the trip's start and end dates.",
  schema: dates,
  expect: (_document, { start, end }: Truth) => ({ start, end }),
});
