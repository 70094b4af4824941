// Measures word_problems.py on GSM8K's test.jsonl, whose labels stand inside prose. It needs `pip install pydantic-ai`.
//
//   chaingrade run --agent examples/agents/word-problems.ts --documents test.jsonl --text question --sample 20 --model granite3.3:2b
import { defineAgent } from "chaingrade";

export default defineAgent<{ answer: string }>({
  name: "word-problems",
  command: ["python3", "word_problems.py"],
  // The last line of a row's answer is "#### 1,234".
  expect: (truth) => ({ result: Number(truth.answer.split("####").at(-1)?.replaceAll(",", "")) }),
});
