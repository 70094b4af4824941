import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { oneTo } from "../src/base/lists.js";
import { randomFor } from "../src/base/random.js";
import { defineChain, expenseChain, mock, ollama, run, summarize, z } from "../src/index.js";
import { lockLog } from "../src/log/lock.js";
import { InfraError } from "../src/models/model.js";
import { graded, STEPS, scripted } from "./helpers/agents.js";
import { MAIN, project, until } from "./helpers/cli.js";
import { fakeServer, json } from "./helpers/fake-server.js";
import { echoChain } from "./helpers/given-results.js";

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
      ...oneTo(20).map(() => random.int(0, bytes.length)),
      ...oneTo(20).map(() => random.pick(lineEnds) + random.int(0, 1)),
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

describe("a run's identity", () => {
  test.each([
    [{ seed: 7 }, /seed: the log has 42, this run has 7/],
    [{ hard: true }, /traps/],
    [{ items: 3 }, /items/],
    [{ temperature: 0.5 }, /temperature/],
    [{ maxTokens: 100 }, /max-tokens/],
    [{ mitigation: "retry" }, /mitigation/],
    [{ tools: "native" }, /tools/],
    [{ model: mock({ inject: ["categorize=wrong_value"] }) }, /injections/],
    [{ chain: expenseChain({ limits: { meals: 10 } }) }, /prompts/],
    [{ chain: expenseChain({ rates: { EUR: 2 } }) }, /prompts|not the one in the log/],
  ])("refuses %j, and says what differs", async (change, message) => {
    const { out } = await graded(mock());
    const before = readFileSync(out, "utf8");
    await expect(run({ model: mock(), out, ...change })).rejects.toThrow(message);
    expect(readFileSync(out, "utf8")).toBe(before);
  });

  test("covers the grader's code, which no hash can see", async () => {
    const chainWith = (part) =>
      defineChain(echoChain.definition).step({
        name: "echo",
        input: Number,
        instructions: "Say it.",
        schema: z.object({ id: z.number() }),
        compute: (id) => ({ id }),
        ...part,
      });
    const model = { name: "twos", chat: async () => ({ text: '{"id": 2}' }) };
    const { out } = await graded(model, { chain: chainWith({}), docs: 2 });
    const resume = (part) => run({ model, chain: chainWith(part), docs: 2, out });
    await expect(resume({ compute: (id) => ({ id: id === 2 ? 3 : id }) })).rejects.toThrow(
      /right answer to echo on document 2 has changed/,
    );
    await expect(resume({ compare: () => [] })).rejects.toThrow(/echo on document 1 is now graded differently/);
  });

  test("includes the digest, but not the host or the size", async () => {
    const [first, second] = [await fakeServer(), await fakeServer()];
    const { out } = await graded(ollama({ model: "fake", host: first.host }));
    const model = ollama({ model: "FAKE:latest", host: second.host });
    expect((await graded(model, { out, docs: 2, concurrency: 2 })).summary.endToEnd.passed).toBe(2);
    expect(second.calls).toHaveLength(8);
    second.digest = "other";
    await expect(run({ model, out })).rejects.toThrow(/model: the log has "abc1230", this run has "other0"/);
  });

  test("shapes the default name", async () => {
    const { cli, path } = project();
    const { host } = await fakeServer();
    for (const flags of ["", " --concurrency 2", " --hard --mitigation retry", " --temperature 0.7"]) {
      await cli(`run --model hf.co/a/b:Q4 --host ${host} --docs 1${flags}`);
    }
    const logs = readdirSync(path("runs")).filter((name) => name.endsWith(".jsonl"));
    expect(logs).toEqual([
      "hf.co-a-b-q4_none.jsonl",
      expect.stringMatching(/^hf.co-a-b-q4_none_[\da-f]{6}\.jsonl$/),
      "hf.co-a-b-q4_retry_hard.jsonl",
    ]);
  });
});

describe("waves", () => {
  test("take one step across eight documents, with the verifier's calls together", async () => {
    const model = scripted({
      extract_dates: ({ request, n }) => (request.tag.document === 2 && n === 1 ? "oops" : undefined),
    });
    await graded(model, { docs: 10, mitigation: "verify:extract_dates" });
    const order = model.requests.map(({ tag }) => `${tag.role[0]}${STEPS.indexOf(tag.step) + 1}/${tag.document}`);
    const across = (what, ids) => ids.map((id) => `${what}/${id}`);
    const rest = (ids) => oneTo(7).flatMap((step) => across(`w${step + 1}`, ids));
    expect(order).toEqual([
      ...[...across("w1", oneTo(8)), ...across("v1", [1, 3, 4, 5, 6, 7, 8]), "w1/2", ...rest(oneTo(8))],
      ...[...across("w1", [9, 10]), ...across("v1", [9, 10]), ...rest([9, 10])],
    ]);
  });

  test("grow to keep every slot of a large server busy", async () => {
    let [open, most] = [0, 0];
    const chat = async ({ tag }) => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 1));
      open--;
      return { text: JSON.stringify({ id: tag.document }) };
    };
    await run({ model: { name: "fleet", chat }, chain: echoChain, docs: 200, concurrency: 40 });
    expect(most).toBe(40);
  });

  test("give the same results at any concurrency, in any order of arrival", async () => {
    const resultAt = async (concurrency) => {
      const model = scripted({
        sum_categories: ({ request, right }) => ({ ...right, grand_total: right.grand_total + (request.seed % 2) }),
      });
      const chat = (request) =>
        new Promise((resolve) => setTimeout(resolve, request.seed % 3)).then(() => model.chat(request));
      return summarize(
        await run({
          model: { name: "jittery", chat },
          docs: 20,
          epochs: 2,
          mitigation: "vote:sum_categories",
          concurrency,
        }),
      );
    };
    expect(await resultAt(13)).toEqual(await resultAt(1));
  });
});

describe("the cache", () => {
  const setUp = async (onChat) => {
    const [server, cache] = [await fakeServer({ onChat }), project().path("cache")];
    const go = async (options) =>
      summarize(await run({ model: ollama({ model: "fake", host: server.host }), docs: 1, cache, ...options })).cost;
    return { server, cache, go };
  };

  test("lets verify reuse the baseline's calls, at their original cost", async () => {
    const { server, go } = await setUp();
    expect(await go()).toMatchObject({ calls: 8, reused: 0, seconds: 4 });
    expect(await go({ mitigation: "verify" })).toMatchObject({ calls: 16, reused: 8, seconds: 8, promptTokens: 1600 });
    expect(await go({ epochs: 2 })).toMatchObject({ calls: 16, reused: 8 });
    expect(await go({ maxCalls: 2 })).toMatchObject({ calls: 8, reused: 8 });
    expect(server.calls).toHaveLength(24);
  });

  test.each([
    ["another digest", (server) => Object.assign(server, { digest: "new" })],
    ["another server version", (server) => Object.assign(server, { version: "0.30.1" })],
    [
      "damage",
      (_server, cache) =>
        readdirSync(cache).map((name) =>
          writeFileSync(join(cache, name), readFileSync(join(cache, name), "utf8").replace("100", "900")),
        ),
    ],
  ])("misses after %s", async (_name, change) => {
    const { server, cache, go } = await setUp();
    await go();
    change(server, cache);
    expect(await go()).toMatchObject({ reused: 0, promptTokens: 800 });
  });

  test("holds no infrastructure error, and nothing of a model without a digest", async () => {
    const { server, go } = await setUp((_call, response, n) => n === 2 && json(response, 404, { error: "odd" }));
    expect(await go()).toMatchObject({ calls: 1 });
    expect(await go()).toMatchObject({ calls: 8, reused: 1 });
    server.digest = "";
    await go();
    expect(await go()).toMatchObject({ reused: 0 });
  });
});
