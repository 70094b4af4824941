import { logBuilder, type RunLog } from "../analysis/trials/run-log.js";
import { SetupError } from "../base/errors.js";
import { canonicalJson, isRecord, sameJson, textHash } from "../base/json.js";
import { kebab } from "../base/settings.js";
import { clip, shellWords } from "../base/words.js";
import { type Document, pairKeyOf } from "../documents/document.js";
import type { LogState, TrialRecords } from "../log/log-state.js";
import type { LogEnd } from "../log/log-writer.js";
import { readRecords } from "../log/read-records.js";
import type { Identity, LogRecord, RunRecord } from "../log/records.js";
import type { Documented } from "../program/chain/define/define-chain.js";
import type { Planned } from "./plan.js";
import { identityByNames, modelsOf } from "./weights.js";

/** Throws `stale` if a logged try is not what the run would now make of its replies. */
export type Recheck = (logged: TrialRecords, log: LogState, stale: (change: string) => Error) => Promise<void>;

/** The log is not what this run would have written. */
export class ResumeRefused extends SetupError {}

const START_AFRESH = "Choose another --out, or start again with --overwrite.";

/** For a log of this very run, made when its chain or its documents were not what they are now. */
export function staleLog(path: string, changes: readonly string[], { chainFlags }: Planned): SetupError {
  const command = shellWords(["chaingrade", "regrade", path, "--replace", ...chainFlags]);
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

/** Each part of an identity that is not the same, in words. */
function identityChanges(before: unknown, now: unknown, path: string[] = []): string[] {
  if (sameJson(before, now)) return [];
  if (isRecord(before) && isRecord(now)) {
    return Object.keys({ ...before, ...now }).flatMap((key) => identityChanges(before[key], now[key], [...path, key]));
  }
  const shown = (value: unknown): string => ((value ?? null) === null ? "none" : clip(canonicalJson(value), 120));
  // Inside `steps`, the step's name says where.
  const name = [path[0] === "steps" && path.length > 2 && path[1], kebab(path.at(-1) ?? "")].filter(Boolean).join(" ");
  return [`${name}: the log has ${shown(before)}, this run has ${shown(now)}`];
}

/** The run's identity, in the terms that the log can be held to. */
function comparableIdentity(header: RunRecord, logged: RunRecord): Identity {
  // A log that knows its models by name alone still resumes where the server has a digest for them.
  const identity = modelsOf(logged).some(({ digest }) => digest) ? header.identity : identityByNames(header);
  // The hash of an agent's definition only names its log. Running the agent again shows whether an edit matters.
  return identity.agent ? { ...identity, prompts: logged.identity.prompts } : identity;
}

function refuseOtherRun(path: string, header: RunRecord, plan: Planned): void {
  const logged = header.identity;
  const identity = comparableIdentity(plan.header, header);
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

/** Reads a log, and refuses it unless this run would have written the same. Undefined if it has no record yet. */
export async function readToResume(
  path: string,
  plan: Planned,
  recheck: Recheck,
  onRecord?: (record: LogRecord) => void,
): Promise<{ log: RunLog; end: LogEnd } | undefined> {
  const stale = (change: string): Error => staleLog(path, [change], plan);
  let finished: TrialRecords | undefined;
  const folder = logBuilder({
    onRecord(record) {
      if (record.type === "run") refuseOtherRun(path, record, plan);
      onRecord?.(record);
    },
    onTrial(records) {
      finished = records;
    },
  });
  const reading = readRecords(path, folder.take);
  try {
    let next = reading.next();
    for (; !next.done; next = reading.next()) {
      if (finished && folder.log) await recheck(finished, folder.log, stale);
      finished = undefined;
    }
    const { log } = folder;
    if (!log) return undefined;
    for (const records of log.unfinished.values()) await recheck(records, log, stale);
    return { log, end: next.value };
  } finally {
    reading.return({ encoding: "utf-8", unterminated: false });
  }
}

export function isAsLogged(owner: Documented, document: Document, { documents }: LogState): boolean {
  const keys = documents.get(document.id);
  return keys?.textHash === textHash(document.text) && keys.pairKey === pairKeyOf(owner, document);
}
