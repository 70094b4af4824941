import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { parseSettings, wholeNumber } from "../../base/settings.js";
import { documentSettings } from "../../documents/settings.js";
import { documentSource } from "../../documents/source.js";
import { PerfectAgent, stepsFor } from "../../grading/perfect-agent.js";
import { documentPage } from "../../report/document-page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { ChainFlags, OutputFlags } from "../flags.js";
import { loadChain } from "../load-chain.js";
import { printResult } from "../output.js";

export async function showDoc(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const { docId: id, ...settings } = parseSettings(
    documentSettings.extend({ docId: wholeNumber(1, LIMITS.docs).default(1) }),
    flags,
  );
  const { chain } = await loadChain(flags);
  const source = documentSource(chain, settings);
  if (id > (source.size ?? Infinity)) {
    throw new SetupError(`There is no document ${id}. Choose a --doc-id from 1 to ${source.size}.`);
  }
  const { document, turns } = await PerfectAgent.of(stepsFor(chain, source.traps), source.get(id));
  const { text, truth } = document;
  const expected = Object.fromEntries(turns.map((turn) => [turn.step.name, turn.expected.answer]));
  printResult(flags.json, { id, text, truth, expected }, documentPage(id, text, truth));
  return EXIT.done;
}
