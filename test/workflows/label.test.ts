import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

const TEXT = "Trip 1 to 3 March 2026\n\nCafé lunch €1,234.50\n";
const item = { description: "Café lunch", amount: 1234.5, currency: "EUR", category: "meals" };
const claim = { start: "2026-03-01", end: "2026-03-03", items: [item] };
const withItem = (change) => ({ ...claim, items: [{ ...item, ...change }] });
const TRUTH = {
  ...withItem({ usd: 1333.26 }),
  total_usd: 1333.26,
  flags: ["total_over_limit", "item_over_limit", "meals_over_limit"],
};

test("label drafts, points out what the text does not hold, and nothing is graded until it is confirmed", async () => {
  const { cli, write, read, path } = project();
  for (const name of ["a", "b"]) write(`d/${name}.txt`, `${name}\n${TEXT}`);
  const server = await fakeServer({
    onChat: ({ say }, _response, n) => say(n === 1 ? JSON.stringify(withItem({ amount: 234.5 })) : "I cannot."),
  });
  const draft = `label d --model fake --host ${server.host}`;
  expect((await cli(draft)).stdout).toContain('a.draft.json: The amount 234.5 of "Café lunch" is not in the text.');
  expect(JSON.parse(read("d/a.draft.json")).origin).toBe("model-labelled by fake");
  expect(await cli("run --mock --documents d")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Nothing is graded against a draft"),
  });

  write("d/a.draft.json", read("d/a.draft.json").replace('"amount": 234.5', '"amount": 1234.5'));
  expect((await cli(draft)).stdout).toContain("Every document already has a truth or a draft.");
  expect(server.calls).toHaveLength(2);
  expect(await cli("label d --confirm")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("b.draft.json: start: is missing"),
  });
  expect(existsSync(path("d/a.truth.json"))).toBe(false);

  write("d/b.draft.json", JSON.stringify(claim));
  expect((await cli("label d --confirm")).code).toBe(0);
  expect(readdirSync(path("d"))).toEqual(["a.truth.json", "a.txt", "b.truth.json", "b.txt"]);
  expect(JSON.parse(read("d/a.truth.json"))).toEqual({ origin: "model-labelled by fake, then confirmed", ...TRUTH });
  expect((await cli("run --mock --documents d --json")).json.endToEnd.passed).toBe(2);
});
