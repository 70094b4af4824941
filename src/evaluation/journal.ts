import { existsSync } from "node:fs";
import { RunLog } from "../analysis/run-log.js";
import { asJson, sameJson } from "../base/json.js";
import { VERSION } from "../base/version.js";
import type { Document } from "../documents/document.js";
import { keyOf, numbersOf } from "../documents/source.js";
import { lockLog } from "../log/lock.js";
import { keysOf } from "../log/log-state.js";
import { type LogEnd, type LogWriter, logWriter } from "../log/log-writer.js";
import type { LogRecord, StartRecord } from "../log/records.js";
import type { LoggedReplies } from "./logged-replies.js";
import type { Planned } from "./plan.js";
import { type Recheck, readToResume } from "./resume.js";

interface OpenOptions {
  recheck: Recheck;
  /** Every reply comes from this log, and none from a model. */
  earlier?: LoggedReplies;
  /** Sees each record that is already there. */
  onRecord?(record: LogRecord): void;
}

/** A run's log, open for writing. Without a path it is kept in memory alone. */
export class Journal {
  private writer: LogWriter | undefined;

  private constructor(
    private readonly plan: Planned,
    readonly log: RunLog,
    readonly path?: string,
    private readonly file?: { end?: LogEnd; unlock(): void },
    readonly earlier?: LoggedReplies,
  ) {}

  /** Takes the lock and reads what is there. Changes nothing. */
  static async open(
    plan: Planned,
    path: string | undefined,
    { earlier, onRecord, recheck }: OpenOptions,
  ): Promise<Journal> {
    const { header } = plan;
    if (path === undefined) return new Journal(plan, new RunLog(header));
    const unlock = await lockLog(path);
    try {
      const found =
        existsSync(path) && !plan.settings.overwrite ? await readToResume(path, plan, recheck, onRecord) : undefined;
      return new Journal(plan, found?.log ?? new RunLog(header), path, { end: found?.end, unlock }, earlier);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Records a start. The file is not touched before the first. */
  start(extent: Pick<StartRecord, "docs" | "epochs" | "untilDecided">): void {
    if (this.path !== undefined && !this.writer) {
      this.writer = logWriter(this.path, this.file?.end);
      if (!this.file?.end) this.writer.write(this.log.header);
    }
    for (const start of this.earlier?.log.starts ?? []) this.write(start);
    const { server, source, settings, warnings, grader } = this.plan;
    const numbers = numbersOf(source, extent.docs);
    const [first] = source.list ?? [];
    const keys = (first?.key ?? first?.name) === undefined ? undefined : numbers.map((id) => keyOf(source, id));
    const { concurrency, timeout, maxTime, maxCalls, maxTotalTokens } = settings;
    const { host, serverVersion } = server;
    this.write({
      type: "start",
      time: new Date().toISOString(),
      chaingrade: VERSION,
      ...extent,
      numbers: source.chosen && numbers,
      keys: sameJson(keys ?? this.log.keys, this.log.keys) ? undefined : keys,
      ...{ concurrency, host, serverVersion, timeout, maxTime, maxCalls, maxTotalTokens },
      regraded: this.earlier && true,
      warnings: warnings.length > 0 ? warnings : undefined,
      grader: sameJson(grader, this.log.grader) ? undefined : grader,
    });
  }

  /** Logs a document, with the absolute truth of its last answer, unless the log has it. */
  admit({ id, name, row, text, truth }: Document, pairKey: string, expected: unknown): void {
    const record = { type: "document" as const, id, name, row, text, truth, pairKey, expected: asJson(expected) };
    const logged = this.log.documents.get(id);
    // A logged document that has since changed gets this far only if no call was made for it.
    if (!logged || !sameJson(logged, keysOf(record))) this.write(record);
  }

  write(record: LogRecord): void {
    this.writer?.write(record);
    this.log.add(record);
  }

  close(): void {
    this.writer?.close();
    this.file?.unlock();
  }
}
