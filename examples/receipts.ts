// A chain for shop receipts, as in the SROIE data: a file with the columns text, company, date and total.
//
//   chaingrade run --chain examples/receipts.ts --documents receipts.jsonl --sample 40 --model granite3.3:2b
import { defineChain, linesIn, numbersIn, z } from "chaingrade";

export default defineChain<{ company: string; date: string; total: string }>({ name: "receipts" })
  .step({
    name: "heading",
    input: (receipt) => receipt,
    instructions:
      "Copy the name of the company that issued the receipt, and its date without the time, as they are printed.",
    schema: z.object({ company: z.string(), date: z.string() }),
    expect: (_receipt, { company, date }) => ({ company, date }),
    candidates: (receipt) => ({ company: linesIn(receipt) }),
  })
  .step({
    name: "total",
    input: (receipt) => receipt,
    instructions: "Give the total that was due, after any rounding.",
    schema: z.object({ total: z.number() }),
    // The labels are as printed: 54.50, RM 9.00 or $8.20.
    expect: (_receipt, { total }) => ({ total: Number(total.replace(/[^\d.-]/g, "")) }),
    candidates: (receipt) => ({ total: numbersIn(receipt) }),
    compare: { money: true },
  })
  .step({
    name: "record",
    input: (_receipt, { heading, total }) => ({ ...heading, ...total }),
    instructions: "Copy the record.",
    schema: z.object({ company: z.string(), date: z.string(), total: z.number() }),
    compute: (record) => record,
    compare: { money: true },
  });
