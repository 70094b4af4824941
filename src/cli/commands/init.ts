import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.js";
import { NEW_FILE, saveOwnFile } from "../../base/own-files.js";
import { listed, shellWords } from "../../base/words.js";
import { sheetSource } from "../../program/chain/sheet/sheet-source.js";
import { paragraph, verbatim } from "../../report/page/page.js";
import type { Flags } from "../flags.js";
import { chainOfColumns } from "../load.js";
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

export async function init(folder: string, given: Flags): Promise<void> {
  const starters = STARTERS[given.agent ? "agent" : "chain"];
  if (given.agent && given.expect) throw new SetupError("--expect writes a chain. Leave out --agent, or --expect.");
  if (given.documents !== undefined && !given.expect) throw new SetupError("Name the columns of labels with --expect.");
  const inferred = given.expect && (await chainOfColumns(given, given.expect));
  const files = starters.map((file) => ({ ...file, path: join(folder, file.name) }));
  const inTheWay = files.find(({ path }) => existsSync(path));
  if (inTheWay) throw new SetupError(`${inTheWay.path} already exists. Choose another folder.`);
  for (const { path, example } of files) {
    saveOwnFile(
      path,
      inferred?.fields
        ? sheetSource(inferred.definition.name, inferred.fields)
        : readFileSync(new URL(example, EXAMPLES)),
      NEW_FILE,
    );
  }
  const own = ["documents", "text", "id", "encoding"].flatMap((key) =>
    typeof given[key] === "string" ? [`--${key}`, given[key]] : [],
  );
  const flags = shellWords([...files.flatMap(({ flag, path }) => [flag, path]), ...own]);
  const commands = ["show-doc", "check", "run --mock", "run --model TAG"].map(
    (command) => `chaingrade ${command} ${flags}`,
  );
  printResult(false, undefined, [
    paragraph(`Wrote ${listed(files.map(({ path }) => path))}. Next:`),
    verbatim(commands.join("\n")),
  ]);
}
