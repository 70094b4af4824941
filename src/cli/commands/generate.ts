import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.js";
import { readTextFile, saveFile } from "../../base/files.js";
import { oneTo } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { documentSettings } from "../../documents/settings.js";
import { countOf, documentSource } from "../../documents/source.js";
import { paragraph } from "../../report/page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { ChainFlags, OutputFlags } from "../flags.js";
import { loadChain } from "../load-chain.js";
import { printResult } from "../output.js";

export async function generate(flags: ChainFlags & OutputFlags & { out: string }): Promise<ExitCode> {
  const settings = parseSettings(documentSettings, flags);
  const source = documentSource((await loadChain(flags)).chain, settings);
  const docs = countOf(source, settings.docs);
  const files = oneTo(docs).flatMap((id) => {
    const { text, truth } = source.get(id);
    return [
      { path: join(flags.out, `${id}.txt`), content: text },
      { path: join(flags.out, `${id}.truth.json`), content: `${JSON.stringify(truth, null, 2)}\n` },
    ];
  });
  // The folder may hold a user's own documents, or truths that they corrected.
  const inTheWay =
    !flags.overwrite && files.find(({ path, content }) => existsSync(path) && readTextFile(path) !== content);
  if (inTheWay) {
    throw new SetupError(`${inTheWay.path} exists and holds something else. Choose another --out, or add --overwrite.`);
  }
  for (const { path, content } of files) saveFile(path, content);
  printResult(flags.json, { docs, out: flags.out }, [
    paragraph(`Wrote ${plural(docs, "document")}, each with its truth, to ${flags.out}.`),
  ]);
  return EXIT.done;
}
