import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeEach, onTestFinished, vi } from "vitest";
import { notQuick } from "./quick.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MAIN = join(ROOT, "dist/cli/main.js");

export const recordsOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A throwaway folder, and the built command run in it. A command is one string, or a list where a word has a space. */
export function project() {
  const dir = mkdtempSync(join(tmpdir(), "chaingrade-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name) => join(dir, name);

  const start = (command, env = {}) => {
    notQuick();
    const words = Array.isArray(command) ? command : command.split(" ");
    const child = spawn(process.execPath, [MAIN, ...words], { cwd: dir, env: { ...process.env, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text) => {
      stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr += text;
    });
    const done = new Promise((resolve) =>
      child.on("close", (code) =>
        resolve({ code, stdout, stderr, json: words.includes("--json") && stdout ? JSON.parse(stdout) : undefined }),
      ),
    );
    return { child, done };
  };

  return {
    dir,
    path,
    start,
    cli: (command, env = {}) => start(command, env).done,
    read: (name) => readFileSync(path(name), "utf8"),
    records: (name) => recordsOf(path(name)),
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
      return path(name);
    },
  };
}

/** For a file or group whose subject is not the report. Charts are half of a short command's time. */
export const withoutCharts = () => beforeEach(() => void vi.stubEnv("CHAINGRADE_NO_CHARTS", "1"));
/** For one test among those. */
export const withCharts = () => vi.stubEnv("CHAINGRADE_NO_CHARTS", "");

/** Waits for something that another process does. */
export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 20));
}
