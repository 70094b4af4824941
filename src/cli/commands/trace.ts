import { z } from "zod";
import { traceOf } from "../../analysis/trials/trace.js";
import { SetupError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { parseSettings, text, wholeNumber } from "../../base/settings.js";
import { blamedName } from "../../grade/end-to-end.js";
import { trialKey } from "../../log/log-state.js";
import { tracePage } from "../../report/trace/trace-page.js";
import { EXIT, type ExitCode } from "../exit-codes.js";
import type { OutputFlags } from "../flags.js";
import { printResult } from "../output.js";

const settings = z.object({
  doc: text.optional(),
  docId: wholeNumber(1, LIMITS.docs).optional(),
  epoch: wholeNumber(1, LIMITS.epochs).default(1),
});

export function trace(path: string, flags: OutputFlags): ExitCode {
  if (flags.doc !== undefined && flags.docId !== undefined) throw new SetupError("Give --doc or --doc-id, not both.");
  // What is no number can only be a document's own id.
  const isNumber = flags.docId !== undefined && !Number.isNaN(Number(flags.docId));
  const chosen = isNumber ? { docId: Number(flags.docId) } : { doc: flags.doc ?? flags.docId, docId: undefined };
  const { doc, docId, epoch } = parseSettings(settings, { ...flags, ...chosen });
  const found = traceOf(path, doc ?? docId, epoch);
  const { log, document, records, trial } = found;
  const json = {
    simulated: log.header.identity.mock !== null,
    document,
    result: trial?.result ?? null,
    blamed: blamedName(trial?.blame ?? null, log.header.steps),
    steps: records.steps,
    calls: records.calls,
    try: records.tried ?? null,
    replays: log.blames.get(trialKey(document.id, epoch))?.replays ?? [],
    infra: records.infra ?? null,
  };
  printResult(flags.json, json, tracePage(found));
  return EXIT.done;
}
