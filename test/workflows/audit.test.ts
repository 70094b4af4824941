import { expect, test } from "vitest";
import { project, withCharts } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

test("measures the recall, false flags and changed verdicts that the mock is given", async () => {
  withCharts();
  const { cli, read } = project();
  const { code, json } = await cli("audit --mock --recall 0.8 --false-flags 0.2 --docs 40 --out a.jsonl --json");
  const [{ recall, falseFlags, changed, byError }] = json.verifiers;
  expect(code).toBe(0);
  expect(recall.rate).toBeCloseTo(0.8, 1);
  expect(falseFlags.rate).toBeCloseTo(0.2, 1);
  expect(changed.rate).toBeCloseTo(0.32, 1);
  expect(byError.map(({ error }) => error)).toEqual(
    expect.arrayContaining(["one_cent", "six_cents", "one_dollar", "ten_percent", "dropped_item", "flipped_flag"]),
  );
  expect((await cli("report a.jsonl --json")).json).toEqual(json);
  expect(read("a.recall.svg")).toContain("Simulated");
  expect((await cli("compare a.jsonl a.jsonl")).stderr).toContain("is an audit");
});

test.each([
  [
    "--recall 0 --false-flags 0",
    1,
    "no better than chance as a verifier, on these answers. It failed no answer at all.",
  ],
  ["--recall 1 --false-flags 1", 1, "It failed every answer."],
  ["--recall 0.5 --false-flags 0.5", 1, "no better than chance"],
  ["--steps extract_dates", 0, "Inconclusive"],
])("a mock with %s exits %d", async (flags, code, words) => {
  expect(await project().cli(`audit --mock --docs 3 ${flags}`)).toMatchObject({
    code,
    stdout: expect.stringContaining(words),
  });
});

test("a verifier that fails everything at one step, and nothing elsewhere, has no skill", async () => {
  const onChat = ({ step, say }) =>
    say(JSON.stringify({ reason: "", verdict: step === "extract_items" ? "fail" : "pass" }));
  const { host } = await fakeServer({ onChat });
  const { code, json } = await project().cli(`audit --model fake --host ${host} --repeats 1 --json`);
  expect(json.verifiers[0].recall.rate).toBeGreaterThan(2 * json.verifiers[0].falseFlags.rate);
  expect(code).toBe(1);
  expect(json.verifiers[0].pValue).toBe(1);
});

test("shows recall by size, compares two verifiers, holds them to their schema, and resumes to the call", async () => {
  // The second model redoes the sum, but overlooks anything under ten cents.
  const onChat = ({ body, say }) => {
    const [data, answer] = body.messages[1].content.split("Answer to check:\n");
    const { totals, grand_total } = JSON.parse(answer.split("\n")[0]);
    const total = (numbers) => numbers.reduce((a, b) => a + Number(b), 0);
    const isOff = [grand_total, total(Object.values(totals))].some(
      (given) => Math.abs(given - total(data.match(/[\d.]+$/gm))) > 0.1,
    );
    return say(JSON.stringify({ reason: "", verdict: isOff && body.model !== "fake" ? "fail" : "pass" }));
  };
  const server = await fakeServer({ onChat });
  const { cli } = project();
  const command = `audit --model fake --verifier-model hf.co/a/b:Q4 --host ${server.host} --steps sum_categories --mitigation constrain --no-cache --json`;
  expect((await cli(`${command} --max-calls 33`)).code).toBe(3);
  const { json } = await cli(command);
  expect(json.verifiers.map(({ byError }) => byError.map(({ rate }) => rate))).toEqual([
    [0, 0, 0, 0],
    [0, 0, 1, 1],
  ]);
  expect(json.otherVersusSelf).toEqual({ difference: 0.4, pValue: expect.closeTo(2 / 256) });
  expect(json.cost.calls).toBe(160);
  expect(server.calls).toHaveLength(160);
  expect(server.calls.every(({ body }) => body.format.required.includes("verdict"))).toBe(true);
});
