import { SetupError } from "../../base/errors.js";
import { parseSettings } from "../../base/settings.js";
import { documentSettings } from "../../documents/settings.js";
import { documentSource } from "../../documents/source.js";
import { documentPage } from "../../report/trace/document-page.js";
import { showDocSettings } from "../command-settings.js";
import type { Flags } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult } from "../output.js";

export async function showDoc(flags: Flags): Promise<void> {
  const { docId: id, ...settings } = parseSettings(documentSettings.extend(showDocSettings.shape), flags);
  const subject = await loadSubject(flags);
  const source = documentSource(subject, settings);
  if (id > (source.size ?? Infinity)) {
    throw new SetupError(`There is no document ${id}. Choose a --doc-id from 1 to ${source.size}.`);
  }
  const document = source.get(id);
  const { name, text, truth } = document;
  const expected = await subject.rightAnswers(document, source.traps);
  const page = documentPage(name ? `${id} (${name})` : id, text, truth);
  printResult(flags.json, { id, name, text, truth, expected }, page);
}
