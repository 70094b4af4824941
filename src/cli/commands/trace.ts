import { traceOf } from "../../analysis/trials/trace.js";
import { SetupError } from "../../base/errors.js";
import { parseSettings } from "../../base/settings.js";
import { blamedName } from "../../grade/end-to-end.js";
import { trialKey } from "../../log/log-state.js";
import { tracePage } from "../../report/trace/trace-page.js";
import { traceSettings } from "../command-settings.js";
import type { Flags } from "../flags.js";
import { printResult } from "../output.js";

export function trace(path: string, flags: Flags): void {
  if (flags.doc !== undefined && flags.docId !== undefined) throw new SetupError("Give --doc or --doc-id, not both.");
  const { doc, docId, epoch } = parseSettings(traceSettings, flags);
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
}
