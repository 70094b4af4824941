import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { vi } from "vitest";
import { forgetWarnings } from "../../src/cli/output.js";
import { runProgram } from "../../src/cli/program.js";

const EVENTS = ["SIGINT", "SIGTERM", "SIGHUP", "uncaughtException"];
const { cache: loadedModules } = createRequire(import.meta.url);
/** The folder of the command that is running. One that hangs stops counting when its test removes the folder. */
let runningIn: string | undefined;

/** Runs a command in this process, as if in the folder `dir`, and leaves the process as it was. */
export async function runInProcess(dir, words) {
  // Commands would share the working folder and the output streams.
  if (runningIn && existsSync(runningIn))
    throw new Error("A command is running already. Give one of the two to start().");
  runningIn = dir;
  forgetWarnings();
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
    return { code, ...printed };
  } finally {
    runningIn = undefined;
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
