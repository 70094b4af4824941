import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { parseSettings, wholeNumber } from "../../base/settings.js";
import { documentSettings } from "../../documents/settings.js";
import { documentSource } from "../../documents/source.js";
import { documentPage } from "../../report/trace/document-page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { ChainFlags, OutputFlags } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult } from "../output.js";

export async function showDoc(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const { docId: id, ...settings } = parseSettings(
    documentSettings.extend({ docId: wholeNumber(1, LIMITS.docs).default(1) }),
    flags,
  );
  const subject = await loadSubject(flags);
  const source = documentSource(subject, settings);
  if (id > (source.size ?? Infinity)) {
    throw new SetupError(`There is no document ${id}. Choose a --doc-id from 1 to ${source.size}.`);
  }
  const document = source.get(id);
  const { name, text, truth } = document;
  const expected = await subject.rightAnswers(document, source.traps);
  printResult(
    flags.json,
    { id, name, text, truth, expected },
    documentPage(name ? `${id} (${name})` : id, text, truth),
  );
  return EXIT.done;
}
