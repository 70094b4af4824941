import { expect, test } from "vitest";
import { project, withCharts } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

test("optimize gives code what it can, confirms the set-up, and marks the mock's figures", async () => {
  withCharts();
  const { cli, read } = project();
  const { code, json, stderr } = await cli(
    "optimize --mock --tune 3 --docs 4 --inject categorize=format_error@0.5 --json",
  );
  expect(stderr).toMatch(/search at categorize, option 1: 1\/3.*search at categorize, option 2: 1\/3/s);
  expect(code).toBe(0);
  expect(Object.keys(json)).toEqual([
    "setup",
    "steps",
    "search",
    "confirmed",
    "baseline",
    "reached",
    "review",
    "nearestRow",
    "doubtfulLabels",
  ]);
  expect(json.steps.filter(({ model }) => model === null).map(({ mitigation }) => mitigation)).toEqual(
    Array(5).fill("code"),
  );
  expect(json.confirmed.run.simulated).toBe(true);
  expect(json.confirmed.endToEnd.total).toBe(4);
  expect(json.reached).toBe(false);
  // The exact limit of 4 of 4 is the fourth root of 2.5%. Wilson's is 51.0%.
  expect(json.confirmed.endToEnd.interval).toEqual([expect.closeTo(0.025 ** 0.25), 1]);
  expect(read("runs/expense.optimized.md")).toMatch(
    /simulated[\s\S]*Code does request.?_rates[\s\S]*chaingrade apply --setup/i,
  );
});

test("a confirmation that is cut short says so before any figure", async () => {
  const { code, stdout } = await project().cli("optimize --mock --tune 1 --docs 16 --max-calls 30");
  expect({ code, stdout }).toEqual({
    code: 3,
    stdout: expect.stringMatching(/Not confirmed yet: only 8 of 16.*8 of 8 fresh.*Once it is confirmed/s),
  });
});

test("a gain over the bare chain that is not shown is printed as inconclusive", async () => {
  const { stdout } = await project().cli("optimize --mock --tune 1 --docs 4 --inject sum_categories=format_error@1");
  expect(stdout).toMatch(/0\/4.*4\/4.*Inconclusive end to end.*better on 4 and worse on 0.*chaingrade apply/s);
});

test("--dry-run needs no server, and gives the fewest and most calls", async () => {
  const { json } = await project().cli("optimize --models a,b --without split --dry-run --json");
  expect(json).toMatchObject({ tune: 60, docs: 72, fewestCalls: 3 * 60 });
  expect(json.mostCalls).toBeGreaterThan(json.fewestCalls);
  expect(JSON.stringify(json.steps)).not.toContain("split");
});

test("--dry-run says when a data set has too few rows to show the target", async () => {
  const { cli } = project();
  await cli("generate --docs 18 --out d");
  const { stdout } = await cli("optimize --models a --documents d --dry-run");
  expect(stdout.replace(/\s+/g, " ")).toMatch(/on up to 8 fresh ones.*takes 72 fresh documents.*has 8\./);
});

test("the apply command that it prints goes to the same server, and holds no password", async () => {
  const { cli, read } = project();
  const { host } = await fakeServer({ onChat: ({ say }) => say("{}") });
  const withPassword = host.replace("://", "://me:hunter2@");
  await cli(`optimize --models fake --host ${withPassword} --tune 1 --docs 1 --without vote,verify,split,example`);
  expect(read("runs/expense.optimized.md")).toContain(`--host ${host.replace("://", "://USER:PASSWORD@")} --documents`);
});

test.each([
  ["optimize", /--models/],
  ["optimize --mock --without pray", /not a mitigation/],
  ["optimize --mock --instructions shorter", /STEP=TEXT/],
])("%s is refused", async (command, message) => {
  expect(await project().cli(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
