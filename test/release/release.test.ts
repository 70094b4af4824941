// The promises of release 0.1.0. These tests use only the command and the exports, so that no move of code touches
// them. The frozen files came from that release's build, and are never edited: a later release gets a folder beside them.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import * as library from "../../src/index.js";
import { project, ROOT, recordsOf } from "../helpers/cli.js";
import { COMMANDS, fieldsOf, flagsIn, hashOf, listeningServer, RUNS, WIRE_RUNS } from "./surface.js";

const FROZEN = join(ROOT, "test/fixtures/release-0.1.0");
const frozen = (name) => JSON.parse(readFileSync(join(FROZEN, `${name}.json`), "utf8"));
const missing = (wanted, given) => wanted.filter((entry) => !given.includes(entry));
const tagOf = ({ document, epoch, step, role, n }) => [document, epoch, step, role, n].join("/");

async function listening() {
  const server = await listeningServer();
  onTestFinished(server.close);
  return server;
}

test("every export is still there (test/types/release.ts holds their types)", () => {
  const released = [
    ...["SetupError", "compare", "defineChain", "defineStep", "defineTool", "expenseChain", "mock"],
    ...["ollama", "openai", "readLog", "run", "summarize", "z"],
  ];
  expect(missing(released, Object.keys(library))).toEqual([]);
});

test.each(Object.entries(frozen("flags")))("%s has every flag that it had", async (command, flags) => {
  const { code, stdout } = await project().cli([command, "--help"]);
  expect([code, missing(flags, flagsIn(stdout))]).toEqual([0, []]);
});

test("every command exits as it did, and prints every JSON field that it did", { timeout: 600_000 }, async () => {
  const { cli } = project();
  const released = frozen("commands");
  for (const command of COMMANDS) {
    const { code, json } = await cli(`${command} --json`);
    expect([code, missing(released[command].fields, fieldsOf(json))], command).toEqual([released[command].code, []]);
  }
});

describe("the expense chain", () => {
  const released = frozen("runs");
  const lessons = join(ROOT, "test/fixtures/format-1/lessons.md");

  /** Runs on the frozen replies. */
  async function replay(options, out) {
    const { calls } = released[JSON.stringify(options)];
    const sent = [];
    const chat = async (request) => {
      const tag = tagOf(request.tag);
      const reply = calls.find((call) => call.tag === tag)?.reply ?? { text: "a call that the release did not make" };
      sent.push({ tag, seed: request.seed, request: hashOf(request), reply });
      return { ...reply, seconds: 1 };
    };
    const own = options.mitigation === "lessons" && { lessons };
    const { results } = await library.run({
      ...options,
      ...own,
      docs: 2,
      seed: 11,
      model: { name: "frozen", chat },
      out,
    });
    return { identity: recordsOf(out)[0].identity, results, calls: sent };
  }

  test.each(RUNS)("has the same identity, requests, seeds and results under %j", async (options) => {
    expect(await replay(options, project().path("run.jsonl"))).toEqual(released[JSON.stringify(options)]);
  });

  test("goes on with a half-done log of format 1, and makes only the calls that it lacks", async () => {
    const half = readFileSync(join(FROZEN, "half-done.jsonl"), "utf8");
    const out = project().write("half.jsonl", half);
    const made = recordsOf(out).filter(({ type }) => type === "call").length;
    const whole = released[JSON.stringify({ mitigation: "verify" })];
    expect(made).toBeGreaterThan(10);
    expect(await replay({ mitigation: "verify" }, out)).toEqual({ ...whole, calls: whole.calls.slice(made) });
    expect(readFileSync(out, "utf8").startsWith(half)).toBe(true);
  });

  test.each(WIRE_RUNS)("sends the server the same bodies under %j", async ({ api, ...options }) => {
    const { host, bodies } = await listening();
    await library.run({
      ...options,
      docs: 1,
      model: { ollama: library.ollama, openai: library.openai }[api]({ model: "fixed", host }),
    });
    expect(bodies).toEqual(frozen("wire")[JSON.stringify({ api, ...options })]);
  });

  test("finds its calls in a cache that the release wrote", async () => {
    const [{ host }, cache] = [await listening(), project().path("cache")];
    cpSync(join(FROZEN, "cache"), cache, { recursive: true });
    const log = await library.run({ docs: 1, model: library.ollama({ model: "fixed", host }), cache });
    expect(library.summarize(log).cost).toMatchObject({ calls: 8, reused: 8 });
  });

  test.each(Object.entries(frozen("log-names")))("under %s still logs to %s", async (flags, name) => {
    const { host } = await listening();
    const { stdout } = await project().cli(`run --model fixed --docs 1 --host ${host} ${flags}`);
    expect(/Log: +(.*)/.exec(stdout)[1]).toBe(name);
  });
});
