import { getEventListeners } from "node:events";
import { mock, run } from "chaingrade";
import { describe, expect, test } from "vitest";
import { project } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

describe("the watchdog", () => {
  test.each([
    ["--max-calls 5", 5],
    ["--max-total-tokens 300", 3],
  ])("%s stops with exit 3, and counts from each start", async (budget, calls) => {
    const { cli } = project();
    const server = await fakeServer();
    const command = `run --model fake --host ${server.host} ${budget} --json`;
    expect(await cli(command)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining(`chaingrade ${command}`),
      json: { cost: { calls } },
    });
    expect((await cli(command)).json.cost.calls).toBe(2 * calls);
  });

  test("--max-time ends a call that hangs, and blames nobody for it", async () => {
    const server = await fakeServer({ onChat: () => true });
    const { code, json: summary } = await project().cli(`run --model fake --host ${server.host} --max-time 0.5 --json`);
    expect(code).toBe(3);
    expect(summary).toMatchObject({ documents: { infra: 0, missing: 8 }, endToEnd: { rate: null } });
  });

  test("leaves no listener on a signal that outlives the run", async () => {
    const { signal } = new AbortController();
    await run({ model: mock(), docs: 1, signal });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("a budget that is just enough leaves a complete run", async () => {
    expect((await project().cli("run --mock --docs 1 --max-calls 8")).code).toBe(0);
  });
});
