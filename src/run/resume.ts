import { SetupError } from "../base/errors.js";
import { canonicalJson, isRecord, sameJson, textHash } from "../base/json.js";
import { kebab, withoutUndefined } from "../base/settings.js";
import { clip, shellWords } from "../base/words.js";
import { pairKeyOf } from "../documents/document.js";
import type { Identity, RunRecord } from "../log/records.js";
import type { Journal } from "./journal.js";
import type { Grader, Plan } from "./plan.js";
import { identityByNames, modelsOf } from "./weights.js";

/** The log is not what this run would have written. */
export class ResumeRefused extends SetupError {}

export const START_AFRESH = "Choose another --out, or start again with --overwrite.";

/** The error for a log that has this run's settings, but was made with an earlier version of its program or documents. */
export function staleLog(path: string, changes: readonly string[], { subject, settings }: Plan): SetupError {
  const { documents, text, id, encoding } = settings;
  const flags = Object.entries(withoutUndefined({ documents, text, id, encoding })).flatMap(([flag, value]) => [
    `--${flag}`,
    String(value),
  ]);
  const command = shellWords(["chaingrade", "regrade", path, "--replace", ...flags, ...subject.flags]);
  return new ResumeRefused(
    [
      `${path} cannot be resumed as it is:`,
      ...changes.map((change) => `  ${change}`),
      "To score its replies again with no call of a model, run this, and then the same command as now:",
      `  ${command}`,
      `Or: ${START_AFRESH}`,
    ].join("\n"),
  );
}

/** Describes each difference between two identities. */
function identityChanges(before: unknown, now: unknown, path: string[] = []): string[] {
  if (sameJson(before, now)) return [];
  if (isRecord(before) && isRecord(now)) {
    return Object.keys({ ...before, ...now }).flatMap((key) => identityChanges(before[key], now[key], [...path, key]));
  }
  const shown = (value: unknown): string => ((value ?? null) === null ? "none" : clip(canonicalJson(value), 120));
  // A change inside `steps` is prefixed with the name of its step.
  const name = [path[0] === "steps" && path.length > 2 && path[1], kebab(path.at(-1) ?? "")].filter(Boolean).join(" ");
  return [`${name}: the log has ${shown(before)}, this run has ${shown(now)}`];
}

/** The run's identity, without the differences from the log's that must not prevent a resume. */
function comparableIdentity({ header, isCheckedByRunning }: Plan, logged: RunRecord): Identity {
  // A log that knows its models by name alone still resumes where the server has a digest for them.
  const identity = modelsOf(logged).some(({ digest }) => digest) ? header.identity : identityByNames(header);
  return isCheckedByRunning ? { ...identity, prompts: logged.identity.prompts } : identity;
}

function refuseOtherRun(path: string, header: RunRecord, plan: Plan): void {
  const logged = header.identity;
  const identity = comparableIdentity(plan, header);
  const changes = identityChanges(logged, identity);
  if (changes.length === 0) return;
  const { prompts, chainVersion, documents } = identity;
  const isSameKind = (logged.documents === null) === (documents === null);
  if (isSameKind && sameJson({ ...logged, prompts, chainVersion, documents }, identity)) {
    throw staleLog(path, changes, plan);
  }
  const lines = changes.map((change) => `  ${change}`);
  throw new ResumeRefused([`${path} holds another run, so it cannot be resumed:`, ...lines, START_AFRESH].join("\n"));
}

/** Reads the journal's file, and refuses it unless this run would have written the same. */
export function resume(journal: Journal, plan: Plan, grader: Grader): Promise<void> {
  const { path = "" } = journal;
  const stale = (change: string): Error => staleLog(path, [change], plan);
  return journal.read(
    (header) => refuseOtherRun(path, header, plan),
    async (logged) => {
      const { log } = journal;
      const document = plan.source.get(logged.document);
      const keys = log.documents.get(document.id);
      if (keys?.textHash !== textHash(document.text) || keys.pairKey !== pairKeyOf(plan.subject, document)) {
        throw stale(`document ${log.nameOf(document.id)} is not the one in the log`);
      }
      await grader.recheck?.(logged, log, stale);
    },
  );
}
