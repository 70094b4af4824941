import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { documentSettings } from "../../documents/settings.js";
import { list, paragraph, strong, t, when } from "../../report/page/page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { Flags } from "../flags.js";
import { loadSubject } from "../load.js";
import { printResult } from "../output.js";
import { interruption } from "../supervise.js";

export async function check(flags: Flags): Promise<ExitCode> {
  const subject = await loadSubject(flags);
  const settings = parseSettings(documentSettings, flags);
  const result = await subject.check(settings, interruption());
  const sections = result.checks.flatMap(({ name, faults, warnings }) => [
    paragraph(t`${strong(faults.length > 0 ? "FAULT" : "ok")}: ${name}`),
    ...when(faults.length + warnings.length > 0, list([...faults, ...warnings.map((text) => `warning: ${text}`)])),
  ]);
  const verdict = result.passed
    ? `passed on ${plural(result.documents, "document")}.`
    : "has a fault. Fix it before you trust a run.";
  printResult(flags.json, result, [
    ...sections,
    paragraph(strong(`The grader of ${subject.kind} ${subject.definition.name} ${verdict}`)),
  ]);
  return result.passed ? EXIT.done : EXIT.checkFailed;
}
