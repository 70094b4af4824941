import { existsSync } from "node:fs";
import { RunLog } from "../analysis/trials/run-log.js";
import { asJson, sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { moveOwnFile, requireReplaceable } from "../base/own-files.js";
import type { Documented } from "../documents/definition.js";
import { type Document, pairKeyOf } from "../documents/document.js";
import { freeName } from "../log/free-name.js";
import { lockLog } from "../log/lock.js";
import { keysOf, type TrialRecords, trialKey } from "../log/log-state.js";
import { LOG_FILE, type LogEnd, type LogWriter, logWriter } from "../log/log-writer.js";
import { readRecords } from "../log/read-records.js";
import type { CallRecord, LogRecord, RunRecord } from "../log/records.js";
import type { Place } from "./program.js";
import type { CallLog } from "./replies.js";
import type { Weights } from "./weights.js";

/** A run's log, open for writing. Without a path it is kept in memory alone. */
export class Journal implements CallLog {
  log: RunLog;
  /** The failed tries whose blame is still to be found, with their calls. */
  readonly unblamed = new Map<string, TrialRecords>();
  /** The models that the program named itself in the calls that were already logged. */
  readonly ownModels = new Map<string, Weights>();
  /** An id that the logs of one study share, and that goes into their start records. */
  group: string | undefined;
  private writer: LogWriter | undefined;
  /** How the file ends, if it holds a log that goes on. */
  private end: LogEnd | undefined;

  private constructor(
    private readonly header: RunRecord,
    public path: string | undefined,
    private readonly unlock?: () => void,
  ) {
    this.log = new RunLog(header);
  }

  /** Takes the lock. The file is not touched before the first record is written. */
  static async open(header: RunRecord, path: string | undefined): Promise<Journal> {
    return new Journal(header, path, path === undefined ? undefined : await lockLog(path));
  }

  requireReplaceable(): void {
    if (this.path !== undefined) requireReplaceable(this.path, LOG_FILE);
  }

  /** Reads the file, if it has a log. `onHeader` sees its header, and `onTry` each try, the unfinished ones last. */
  async read(onHeader: (header: RunRecord) => void, onTry: (records: TrialRecords) => Promise<void>): Promise<void> {
    if (this.path === undefined || !existsSync(this.path)) return;
    let hasHeader = false;
    const finished: TrialRecords[] = [];
    const reading = readRecords(this.path, (record) => {
      if (record.type === "run" && !hasHeader) {
        onHeader(record);
        this.log = new RunLog(record);
        hasHeader = true;
        return;
      }
      const records = this.add(record);
      if (records?.isComplete) finished.push(records);
      if (record.type === "call" && record.model)
        this.ownModels.set(record.model, { name: record.model, ...record.weights });
    });
    try {
      let next = reading.next();
      for (; !next.done; next = reading.next()) for (const records of finished.splice(0)) await onTry(records);
      for (const records of this.log.unfinished.values()) await onTry(records);
      this.end = hasHeader ? next.value : undefined;
    } finally {
      // This closes the file after an error.
      reading.return({ encoding: "utf-8", unterminated: false });
    }
  }

  /** Gives the file another name, which it returns, and begins an empty log in its place. */
  setAside(): string {
    const path = present(this.path, "log");
    const kept = freeName(`${path.replace(/\.jsonl$/i, "")}.earlier`, ".jsonl");
    moveOwnFile(path, kept, LOG_FILE);
    this.clear();
    return kept;
  }

  /** Leaves the file as it is, and goes on with an empty log in memory. */
  detach(): void {
    this.path = undefined;
    this.clear();
  }

  callsAt({ document, epoch }: Place): readonly CallRecord[] {
    const key = trialKey(document, epoch);
    return (this.log.unfinished.get(key) ?? this.unblamed.get(key))?.calls ?? [];
  }

  /** Logs a document, with the absolute truth of its last answer, unless the log has it. */
  logDocument(owner: Documented, document: Document, expected: unknown): void {
    const { id, name, row, text, truth } = document;
    const pairKey = pairKeyOf(owner, document);
    const record = { type: "document" as const, id, name, row, text, truth, pairKey, expected: asJson(expected) };
    const logged = this.log.documents.get(id);
    // A logged document that has since changed gets this far only if no call was made for it.
    if (!logged || !sameJson(logged, keysOf(record))) this.write(record);
  }

  write(record: LogRecord): void {
    if (this.path !== undefined && !this.writer) {
      this.writer = logWriter(this.path, this.end);
      if (!this.end) this.writer.write(this.log.header);
    }
    this.writer?.write(record);
    this.add(record);
  }

  close(): void {
    this.writer?.close();
    this.unlock?.();
  }

  private add(record: LogRecord): TrialRecords | undefined {
    const records = this.log.add(record);
    if (!("epoch" in record)) return records;
    const key = trialKey(record.document, record.epoch);
    if (records?.isComplete && this.log.trials.get(key)?.blame === "unreplayed") this.unblamed.set(key, records);
    if (record.type === "call" && record.replay) this.unblamed.get(key)?.calls.push(record);
    if (record.type === "blame") this.unblamed.delete(key);
    return records;
  }

  private clear(): void {
    this.log = new RunLog(this.header);
    this.end = undefined;
    this.unblamed.clear();
  }
}
