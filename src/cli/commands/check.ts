import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { documentSettings } from "../../documents/settings.js";
import { list, paragraph, strong, t, when } from "../../report/page.js";
import { checkChain } from "../../workflows/check.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { ChainFlags, OutputFlags } from "../flags.js";
import { loadChain } from "../load-chain.js";
import { printResult } from "../output.js";

export async function check(flags: ChainFlags & OutputFlags): Promise<ExitCode> {
  const { chain } = await loadChain(flags);
  const result = await checkChain(chain, parseSettings(documentSettings, flags));
  const sections = result.checks.flatMap(({ name, faults, warnings }) => [
    paragraph(t`${strong(faults.length > 0 ? "FAULT" : "ok")}: ${name}`),
    ...when(faults.length + warnings.length > 0, list([...faults, ...warnings.map((text) => `warning: ${text}`)])),
  ]);
  const verdict = result.passed
    ? `passed on ${plural(result.documents, "document")}.`
    : "has a fault. Fix it before you trust a run.";
  printResult(flags.json, result, [
    ...sections,
    paragraph(strong(`The grader of chain ${chain.definition.name} ${verdict}`)),
  ]);
  return result.passed ? EXIT.done : EXIT.checkFailed;
}
