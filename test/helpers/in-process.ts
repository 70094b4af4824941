import { createRequire } from "node:module";
import { vi } from "vitest";
import { runProgram } from "../../src/cli/program.js";
import { project } from "./cli.js";

const EVENTS = ["SIGINT", "SIGTERM", "SIGHUP", "uncaughtException"];
const { cache: loadedModules } = createRequire(import.meta.url);

/** Runs a command in this process, as if in the folder `dir`, and leaves the process as it was. One at a time only. */
async function runIn(dir, command) {
  const words = Array.isArray(command) ? command : command.split(" ");
  const before = { cwd: process.cwd(), console: globalThis.console, argv: process.argv };
  const listeners = EVENTS.map((event) => process.listeners(event));
  const printed = { stdout: "", stderr: "" };
  const spies = Object.keys(printed).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      printed[name] += text;
      return true;
    }),
  );
  process.chdir(dir);
  process.argv = [...process.argv.slice(0, 2), ...words];
  try {
    const code = await runProgram(words);
    const json = words.includes("--json") && printed.stdout ? JSON.parse(printed.stdout) : undefined;
    return { code, ...printed, json };
  } finally {
    for (const spy of spies) spy.mockRestore();
    process.chdir(before.cwd);
    process.argv = before.argv;
    globalThis.console = before.console;
    EVENTS.forEach((event, at) => {
      for (const added of process.listeners(event)) if (!listeners[at].includes(added)) process.off(event, added);
    });
    // The next command must see an edit of a chain's file, as a new process would.
    for (const path of Object.keys(loadedModules)) if (path.startsWith(dir)) delete loadedModules[path];
  }
}

/** As `project`, but `cli` starts no process, which makes it many times quicker. */
export function inProcess() {
  const here = project();
  return { ...here, cli: (command) => runIn(here.dir, command) };
}
