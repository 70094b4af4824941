import { expect, test } from "vitest";
import { sourceOf } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";

test("show-doc gives the document, its truth and every step's answer", async () => {
  const { cli } = project();
  const { json } = await cli("show-doc --doc-id 2 --seed 7 --hard --json");
  const { text, truth } = sourceOf({ seed: 7, hard: true }).get(2);
  expect(json).toMatchObject({
    id: 2,
    text,
    truth,
    expected: { extract_dates: { start: truth.start, end: truth.end } },
  });
  expect(Object.keys(json.expected)).toHaveLength(8);
  expect((await cli("show-doc --doc-id 2 --seed 7")).stdout).toContain(`total_usd: ${truth.total_usd}`);
});
