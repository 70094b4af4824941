import { z } from "zod";
import { defineStep, money } from "../../program/chain/index.js";
import { FLAGS } from "../policy.js";
import { dates, type Seen } from "./answers.js";
import { figuresData, figuresOf } from "./policy-check.js";

export const finalSummary = defineStep({
  name: "final_summary",
  input: (_document, answers: Seen<"extract_dates" | "convert_amounts" | "sum_categories" | "policy_check">) => ({
    ...answers.extract_dates,
    total: answers.sum_categories.grand_total,
    checks: answers.policy_check,
  }),
  instructions: "Copy start, end and total_usd. In flags, list only the checks that are true; it can be empty.",
  data: ({ start, end, total, checks }) =>
    [`start: ${start}`, `end: ${end}`, `total_usd: ${total}`, ...FLAGS.map((flag) => `${flag}: ${checks[flag]}`)].join(
      "\n",
    ),
  schema: dates.extend({ total_usd: money, flags: z.array(z.enum(FLAGS).describe("check")) }),
  compute: ({ start, end, total, checks }) => ({
    start,
    end,
    total_usd: total,
    flags: FLAGS.filter((flag) => checks[flag]),
  }),
  compare: { money: true },
  fuse: (document, answers) => figuresData(figuresOf(document, answers)),
});
