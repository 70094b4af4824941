import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.js";
import { NEW_FILE, saveOwnFile } from "../../base/own-files.js";
import { listed } from "../../base/words.js";
import { paragraph, verbatim } from "../../report/page/page.js";
import { printResult } from "../output.js";

const EXAMPLES = new URL("../../../examples/", import.meta.url);

/** The files that are copied from the examples, each with the flag that names it in the suggested commands. */
const STARTERS = {
  chain: [{ flag: "--chain", name: "chain.ts", example: "starter.ts" }],
  agent: [
    { flag: "--agent", name: "agent.ts", example: "agents/starter.ts" },
    { flag: "--documents", name: "tickets.csv", example: "agents/tickets.csv" },
  ],
};

export function init(folder: string, { agent }: { agent?: boolean }): void {
  const files = STARTERS[agent ? "agent" : "chain"].map((file) => ({ ...file, path: join(folder, file.name) }));
  const inTheWay = files.find(({ path }) => existsSync(path));
  if (inTheWay) throw new SetupError(`${inTheWay.path} already exists. Choose another folder.`);
  for (const { path, example } of files) saveOwnFile(path, readFileSync(new URL(example, EXAMPLES)), NEW_FILE);
  const flags = files.map(({ flag, path }) => `${flag} ${/\s/.test(path) ? JSON.stringify(path) : path}`).join(" ");
  const commands = ["show-doc", "check", "run --mock", "run --model TAG"].map(
    (command) => `chaingrade ${command} ${flags}`,
  );
  printResult(false, undefined, [
    paragraph(`Wrote ${listed(files.map(({ path }) => path))}. Next:`),
    verbatim(commands.join("\n")),
  ]);
}
