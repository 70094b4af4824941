import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.js";
import { saveFile } from "../../base/files.js";
import { paragraph, verbatim } from "../../report/page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import { printResult } from "../output.js";

const STARTER = new URL("../../../examples/starter.ts", import.meta.url);

export function init(folder: string): ExitCode {
  const path = join(folder, "chain.ts");
  if (existsSync(path)) throw new SetupError(`${path} already exists. Choose another folder.`);
  saveFile(path, readFileSync(STARTER));
  const file = /\s/.test(path) ? JSON.stringify(path) : path;
  const commands = ["show-doc", "check", "run --mock", "run --model TAG"].map(
    (command) => `chaingrade ${command} --chain ${file}`,
  );
  printResult(false, undefined, [paragraph(`Wrote ${path}. Next:`), verbatim(commands.join("\n"))]);
  return EXIT.done;
}
