import { expect, test } from "vitest";
import { modelHost } from "../helpers/announce-skips.js";
import { project } from "../helpers/cli.js";

// What any model must give, and never a score.
test.skipIf(!modelHost)("a short chain on SmolLM2-360M", { timeout: 600_000 }, async () => {
  const { start, records, read } = project();
  // This model rambles until it is cut off, so the limit sets the time that the test takes.
  const command = "run --model smollm2:360m --docs 2 --items 2 --max-tokens 48 --out real.jsonl --json";
  const { code, json } = await start(command, { OLLAMA_HOST: modelHost }).done;
  expect(code).toBe(0);
  expect(json).toMatchObject({ run: { simulated: false }, documents: { graded: 2, infra: 0 }, cost: { calls: 16 } });
  for (const step of json.steps) {
    expect(step.success + step.format_error + step.tool_error + step.wrong_value).toBe(2);
    expect(Math.min(step.cost.promptTokens, step.cost.outputTokens, step.cost.seconds)).toBeGreaterThan(0);
  }
  expect(records("real.jsonl")[0].model).toMatchObject({
    digest: expect.stringMatching(/^[\da-f]{64}$/),
    quantization: "Q8_0",
  });
  expect(read("real.md")).not.toContain("Simulated");
});
