// A reliability floor as a test. Set MODEL to run it against Ollama; without it, the mock stands in (simulated).
import { mock, ollama, run, summarize } from "chaingrade";
import { expect, test } from "vitest";
import chain from "./starter.js";

const { MODEL } = process.env;
const model = MODEL ? ollama({ model: MODEL }) : mock({ inject: ["read_order=format_error@0.15"] });

test("with retry, at least 85% of orders come out right", { timeout: 3_600_000 }, async () => {
  const { documents, endToEnd } = summarize(await run({ chain, model, docs: 60, mitigation: "retry" }));

  expect(documents.graded).toBe(60);
  // The lower confidence limit, not the rate: a few lucky documents cannot pass this.
  expect(endToEnd.atLeast).toBeGreaterThanOrEqual(0.85);
});
