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
    expect([code, summary.documents.infra, summary.documents.missing, summary.endToEnd.rate]).toEqual([3, 0, 8, null]);
  });

  test("a budget that is just enough leaves a complete run", async () => {
    expect((await project().cli("run --mock --docs 1 --max-calls 8")).code).toBe(0);
  });
});
