// A chain whose data labels only the final answer. It reads GSM8K's test.jsonl as it is published.
//
//   chaingrade run --chain examples/word-problems.ts --documents test.jsonl --text question --sample 40 --model granite3.3:2b
import { defineChain, z } from "chaingrade";

export default defineChain<{ answer: string }>({
  name: "word-problems",
  // The last line of a row's answer is "#### 1,234".
  expect: (truth) => ({ result: Number(truth.answer.split("####").at(-1)?.replaceAll(",", "")) }),
})
  .step({
    name: "solve",
    input: (question) => question,
    instructions: "Solve the problem in a few short sentences.",
    schema: z.object({ working: z.string() }),
  })
  .step({
    name: "copy_result",
    input: (_question, { solve }) => solve.working,
    instructions: "Copy the final result of this working.",
    schema: z.object({ result: z.number() }),
  });
