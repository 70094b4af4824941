// How an agent's command is fed and read. processes.test.ts has what needs the built command.
import { spawnSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { commandLauncher } from "../../src/endpoint/processes.js";
import { runAgent } from "../../src/endpoint/run-agent.js";
import { startEndpoint } from "../../src/endpoint/server.js";
import { project } from "../helpers/cli.js";

const node = (code) => [process.execPath, "-e", code];
const shell = (code) => ["sh", "-c", code];
const python = (code) => ["python3", "-c", code];
const hasPython = spawnSync("python3", ["--version"]).status === 0;

/** How one try ends. The agent is a command, or a `run` function. */
async function endingOf(agent, text = "a ticket", folder = project().dir) {
  const endpoint = await startEndpoint();
  onTestFinished(endpoint.close);
  const launcher = Array.isArray(agent) ? commandLauncher(agent, folder) : { ready: async () => agent };
  return runAgent(endpoint, launcher, text, {
    limits: { calls: 1, seconds: 20 },
    signal: new AbortController().signal,
  });
}

test("a command's input ends in one line break", async () => {
  expect((await endingOf(shell('set -e; read line; echo "$line"'))).answer).toBe("a ticket");
  expect((await endingOf(shell("wc -l"), "two\nlines\n")).answer).toBe("2");
});

test("a command has answered when it exits, though a detached child holds its output", async () => {
  const { dir, read } = project();
  const leavesAChild = node(`
    const child = child_process.spawn("sleep", ["100"], { detached: true, stdio: "inherit" });
    child.unref();
    fs.writeFileSync("child.pid", String(child.pid));
    console.log("x".repeat(900_000));`);
  const { answer, stop } = await endingOf(leavesAChild, "a ticket", dir);
  process.kill(Number(read("child.pid")));
  expect(stop).toBe(undefined);
  expect(answer?.length).toBe(900_000);
});

test.each([
  ["a command prints", node('console.log("€".repeat(500_000))')],
  ["a command prints without end", ["yes"]],
  ["run() returns", () => ({ note: "€".repeat(500_000) })],
])("what %s is limited in bytes", async (_name, agent) => {
  expect((await endingOf(agent)).stop?.reason).toBe("too_much_output");
});

describe("the message of a crash holds the error", () => {
  const crashOf = async (agent) => (await endingOf(agent)).stop.message;

  test.each([
    ["a thrown text", node('throw "out of " + "stock"'), /exit code 1: out of stock$/],
    ["a thrown object", node("throw { status: 400 + 4 }"), /exit code 1: \{ status: 404 \}$/],
    [
      "an error with its own name and many fields",
      node('throw Object.assign(new Error("no stock"), { stack: "Refusal: no stock", body: "x".repeat(5000) })'),
      /exit code 1: \[?Refusal: no stock/,
    ],
    [
      "an error of several lines",
      node('throw new Error("bad reply:\\nprice is missing")'),
      /: Error: bad reply: price is missing$/,
    ],
    [
      "a shell's error before its farewell",
      shell("echo 'cannot reach the database' >&2; echo 'cleaning up' >&2; exit 3"),
      /exit code 3: cannot reach the database cleaning up$/,
    ],
    ["a shell's missing program", shell("no-such-program"), /exit code 127: .*no-such-program.*not found$/],
    ["an object that run() throws", () => Promise.reject({ status: 404 }), /^\{"status":404\}$/],
    [
      "the cause of what run() throws",
      () => Promise.reject(new Error("fetch failed", { cause: new Error("connection refused") })),
      /^fetch failed: connection refused$/,
    ],
  ])("%s", async (_name, agent, message) => {
    expect(await crashOf(agent)).toMatch(message);
  });

  test.skipIf(!hasPython).each([
    [
      'class Refusal(Exception): pass\nraise Refusal("1 fault\\nprice\\n  is missing\\nsee the manual\\nfor more")',
      /exit code 1: Refusal: 1 fault price is missing see the manual for more$/,
    ],
    ['import sys\nprint("TimeoutError: trying again", file=sys.stderr)\nsys.exit("no stock")', /no stock$/],
    ['try: {}["a"]\nexcept KeyError: raise StopIteration("no stock")', /exit code 1: StopIteration: no stock$/],
  ])("in Python (%#)", async (code, message) => {
    expect(await crashOf(python(code))).toMatch(message);
  });
});
