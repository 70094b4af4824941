import { expect, test } from "vitest";
import { project } from "../helpers/cli.js";

test("init writes a chain that every command takes, with nothing installed beside it", async () => {
  const { cli } = project();
  await cli("init mine");
  const chain = "--chain mine/chain.ts --json";
  expect((await cli(`check ${chain}`)).json.passed).toBe(true);
  expect(Object.keys((await cli(`show-doc ${chain}`)).json.expected)).toEqual(["read_order", "price_order", "confirm"]);
  await cli(`generate --docs 6 --out docs ${chain}`);
  const faulty = await cli(`run --mock --documents docs --inject price_order=wrong_value --out a.jsonl ${chain}`);
  expect(faulty.json.steps.map(({ blamed }) => blamed)).toEqual([0, 6, 0]);
  await cli("learn a.jsonl");
  const mended = await cli(
    `run --mock --seed 5 --mitigation example,constrain,vote,retry,verify --lessons lessons.md ${chain}`,
  );
  expect(mended.json.endToEnd.passed).toBe(8);
  expect((await cli(`audit --mock --docs 3 ${chain}`)).code).toBe(0);
  expect((await cli(`study --mock --docs 2 ${chain}`)).json.rankings).toHaveLength(1);
  expect((await cli("init mine")).code).toBe(2);
});
