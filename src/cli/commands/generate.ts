import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { documentSettings } from "../../documents/settings.js";
import { countOf, documentSource } from "../../documents/source.js";
import { paragraph } from "../../report/page/page.js";
import { writeDocuments } from "../../workflows/generate.js";
import type { Flags } from "../flags.js";
import { loadChain } from "../load.js";
import { printResult } from "../output.js";

export async function generate(flags: Flags & { out: string }): Promise<void> {
  const settings = parseSettings(documentSettings, flags);
  const source = documentSource(await loadChain(flags), settings);
  const docs = countOf(source, settings.docs);
  writeDocuments(source, docs, flags.out, flags.overwrite === true);
  printResult(flags.json, { docs, out: flags.out }, [
    paragraph(`Wrote ${plural(docs, "document")}, each with its truth, to ${flags.out}.`),
  ]);
}
