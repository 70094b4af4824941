import { z } from "zod";
import { traceOf } from "../../analysis/trace.js";
import { LIMITS } from "../../base/limits.js";
import { parseSettings, wholeNumber } from "../../base/settings.js";
import { tracePage } from "../../report/trace-page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { printResult } from "../output.js";

const settings = z.object({
  docId: wholeNumber(1, LIMITS.docs).default(1),
  epoch: wholeNumber(1, LIMITS.epochs).default(1),
});

export function trace(path: string, flags: OutputFlags): ExitCode {
  const { docId, epoch } = parseSettings(settings, flags);
  const found = traceOf(path, docId, epoch);
  const { log, document, records, trial } = found;
  const json = {
    simulated: log.header.identity.mock !== null,
    document,
    result: trial?.result ?? null,
    blamed: log.header.steps[trial?.blame ?? -1] ?? null,
    steps: records.steps,
    calls: records.calls,
    infra: records.infra ?? null,
  };
  printResult(flags.json, json, tracePage(found));
  return EXIT.done;
}
