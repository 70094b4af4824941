import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { oneTo } from "../../src/base/lists.js";
import { randomFor } from "../../src/base/random.js";
import { mock } from "../../src/index.js";
import { lockLog } from "../../src/log/lock.js";
import { InfraError } from "../../src/models/model.js";
import { graded, STEPS, scripted } from "../helpers/agents.js";
import { MAIN, project, until } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";
import { fewer, notQuick } from "../helpers/quick.js";

const FAULTS = [
  "extract_items=wrong_value@0.4",
  "categorize=format_error@0.4",
  "request_rates=tool_error@0.4",
  "sum_categories=wrong_value@0.4",
];
const withoutStarts = (records) =>
  records
    .filter(({ type }) => type !== "start")
    .map((record) => JSON.stringify(record))
    .sort();

test.each(["vote:sum_categories,guard,verify", "fuse,retry"])(
  "a run under %s that is cut at any byte resumes to the same log",
  async (mitigation) => {
    const options = { docs: 3, mitigation, attempts: 3 };
    const model = mock({ inject: FAULTS, recall: 0.7, falseFlags: 0.2 });
    const whole = await graded(model, options);
    const bytes = readFileSync(whole.out);
    const random = randomFor(mitigation);
    const lineEnds = [...bytes.keys()].filter((at) => bytes[at] === 10);
    const cuts = [
      0,
      5,
      200,
      ...oneTo(fewer(20)).map(() => random.int(0, bytes.length)),
      ...oneTo(fewer(20)).map(() => random.pick(lineEnds) + random.int(0, 1)),
    ];
    for (const cut of cuts) {
      writeFileSync(whole.out, bytes.subarray(0, cut));
      const resumed = await graded(model, { ...options, out: whole.out });
      expect(withoutStarts(resumed.records), `cut at ${cut}`).toEqual(withoutStarts(whole.records));
      expect(resumed.summary).toEqual(whole.summary);
      const kept = bytes.subarray(0, bytes.lastIndexOf(10, Math.max(0, cut - 1)) + 1);
      expect(readFileSync(whole.out).subarray(0, kept.length).equals(kept)).toBe(true);
    }
  },
);

test("after kill -9 the lock is free, and only the call in flight is made again", async () => {
  const { start, cli } = project();
  const killAt = [3, 10, 11, 26];
  let running: ReturnType<typeof start>;
  const server = await fakeServer({
    onChat: (_call, _response, n) => killAt.includes(n) && running.child.kill("SIGKILL"),
  });
  const command = `run --model fake --host ${server.host} --docs 2 --mitigation verify --no-cache --json`;
  for (const _kill of killAt) {
    running = start(command);
    expect((await running.done).code).toBe(null);
  }
  expect((await cli(command)).json).toMatchObject({ endToEnd: { passed: 2 }, cost: { calls: 32 } });
  expect(server.calls).toHaveLength(32 + killAt.length);
});

test("Ctrl-C aborts the call and leaves a partial report; a second writer is refused meanwhile", async () => {
  const { start, cli, read } = project();
  const server = await fakeServer({ onChat: (_call, _response, n) => n === 66 });
  const command = `run --model fake --host ${server.host} --docs 10 --out a.jsonl`;
  const { child, done } = start(`${command} --overwrite`);
  await until(() => server.calls.length === 66);
  expect(await cli(command)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another chaingrade is writing"),
  });
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining(`chaingrade ${command}\n`) });
  expect(read("a.md")).toContain("8 of 10 documents graded; 0 unresolved after infrastructure errors, 2 missing");
  expect(read("a.md")).toContain("lies between 80.0% and 100% (95% interval 49.0% to 100%)");
  expect((await cli(`${command} --json`)).json.endToEnd).toMatchObject({ passed: 10, bounds: null });
});

test("Ctrl-C is heard by a run on the mock, which never waits", async () => {
  const { start, path } = project();
  const { child, done } = start("run --mock --docs 100000 --out a.jsonl");
  await until(() => existsSync(path("a.jsonl")));
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
});

test("where the lock is a socket file, it works the same", async () => {
  notQuick();
  const path = project().path("a.jsonl");
  const unlock = await lockLog(path, "darwin");
  await expect(lockLog(path, "darwin")).rejects.toThrow(/Another chaingrade/);
  unlock();
  const killed = `const { lockLog } = await import(process.argv[1]); await lockLog(process.argv[2], "darwin"); process.kill(process.pid, "SIGKILL")`;
  expect(
    spawnSync(process.execPath, ["--input-type=module", "-e", killed, join(MAIN, "../../log/lock.js"), path]).signal,
  ).toBe("SIGKILL");
  (await lockLog(path, "darwin"))();
});

test("a disk that fills up gives a clear error, and the run goes on afterwards", async () => {
  notQuick();
  const { dir, cli } = project();
  const command = "run --mock --docs 8 --out a.jsonl";
  const full = spawnSync(
    "bash",
    ["-c", `trap '' XFSZ; ulimit -f 40; exec "$0" "$1" ${command}`, process.execPath, MAIN],
    { cwd: dir, encoding: "utf8" },
  );
  expect(full).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Cannot write a.jsonl: .* run the same command again/),
  });
  expect((await cli(`${command} --json`)).json).toMatchObject({ endToEnd: { passed: 8 }, cost: { calls: 64 } });
});

describe("infrastructure errors", () => {
  const losing = (isLost) => {
    const model = scripted();
    return {
      ...model,
      chat: (request) =>
        isLost(request.tag) ? Promise.reject(new InfraError("reset", "gone", false)) : model.chat(request),
    };
  };

  test("are retried by a resume, from the call that was lost", async () => {
    const first = await graded(
      losing(({ document, step }) => document === 3 && step === "policy_check"),
      { docs: 3 },
    );
    expect(first.summary).toMatchObject({ documents: { graded: 2, infra: 1 }, endToEnd: { total: 2 } });
    expect(first.step("policy_check")).toMatchObject({ success: 2, infra_error: 1 });
    const model = scripted();
    // Fewer --docs cannot hide the lost document.
    const { summary } = await graded(model, { docs: 1, out: first.out });
    expect(model.requests.map(({ tag }) => tag.step)).toEqual(STEPS.slice(6));
    expect(summary.documents).toEqual({ planned: 3, graded: 3, infra: 0, missing: 0 });
  });

  test("trip the breaker, but documents that always fail cannot keep the others from their turn", async () => {
    const model = losing(({ document }) => document <= 5);
    const first = await graded(model, { docs: 12 });
    expect(first.summary.documents).toEqual({ planned: 12, graded: 0, infra: 4, missing: 8 });
    expect((await graded(model, { docs: 12, out: first.out })).summary.documents).toMatchObject({
      graded: 7,
      infra: 5,
    });
  });
});
