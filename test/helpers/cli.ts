import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { runInProcess } from "./in-process.js";
import { notQuick } from "./quick.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MAIN = join(ROOT, "dist/cli/main.js");

export const recordsOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A command is one string, or a list where a word has a space. */
const wordsOf = (command) => (Array.isArray(command) ? command : command.split(" "));

const withJson = (words, result) => ({
  ...result,
  json: words.includes("--json") && result.stdout ? JSON.parse(result.stdout) : undefined,
});

/** An agent's file runs in a host process, which only the build has. The demo has such an agent. */
const needsAgentHost = (words) => words[0] === "demo" || (words[0] !== "init" && words.includes("--agent"));

/** Starts the built command as a process of its own. */
function spawnIn(dir, words, env) {
  const child = spawn(process.execPath, [MAIN, ...words], { cwd: dir, env: { ...process.env, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of Object.keys(printed)) {
    child[name].setEncoding("utf8").on("data", (text) => {
      printed[name] += text;
    });
  }
  const done = new Promise((resolve) => child.on("close", (code) => resolve(withJson(words, { code, ...printed }))));
  return { child, done };
}

/** Runs a command in a folder. It stays in the test's own process where it can, which is many times quicker. */
export async function cliIn(dir, command) {
  const words = wordsOf(command);
  // A page carries scripts that only the build has.
  if (needsAgentHost(words) || words.includes("--html")) notQuick();
  return needsAgentHost(words) ? spawnIn(dir, words).done : withJson(words, await runInProcess(dir, words));
}

/**
 * A throwaway folder. `cli` runs a command there and waits for it. `start` is for a test of the command as a process:
 * its signals, pipes, exit or environment.
 */
export function project() {
  const dir = mkdtempSync(join(tmpdir(), "chaingrade-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name) => join(dir, name);
  return {
    dir,
    path,
    cli: (command) => cliIn(dir, command),
    start(command, env = {}) {
      notQuick();
      const started = spawnIn(dir, wordsOf(command), env);
      onTestFinished(() => void started.child.kill("SIGKILL"));
      return started;
    },
    read: (name) => readFileSync(path(name), "utf8"),
    records: (name) => recordsOf(path(name)),
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
      return path(name);
    },
  };
}

/** Turns charts on for the rest of a test. They are off otherwise, since they take most of a short command's time. */
export const withCharts = () => vi.stubEnv("CHAINGRADE_NO_CHARTS", "");

/** Waits for something that another process does. */
export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 20));
}
