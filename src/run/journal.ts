import { existsSync } from "node:fs";
import { RunLog } from "../analysis/trials/run-log.js";
import { asJson, sameJson } from "../base/json.js";
import { present } from "../base/lists.js";
import { moveOwnFile, requireReplaceable } from "../base/own-files.js";
import { VERSION } from "../base/version.js";
import type { Document } from "../documents/document.js";
import { keyOf, numbersOf } from "../documents/source.js";
import { freeName } from "../log/free-name.js";
import { lockLog } from "../log/lock.js";
import { keysOf } from "../log/log-state.js";
import { LOG_FILE, type LogEnd, type LogWriter, logWriter } from "../log/log-writer.js";
import type { LogRecord, StartRecord } from "../log/records.js";
import type { LoggedReplies } from "./logged-replies.js";
import type { Planned } from "./plan.js";
import { type Recheck, readToResume } from "./resume.js";
import { ownModelIn, type Weights } from "./weights.js";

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
  /** The models that an agent named itself in the calls that were already logged. */
  readonly ownModels = new Map<string, Weights>();
  /** Marks this start as part of one piece of work with the starts of other logs. */
  group: string | undefined;

  private constructor(
    readonly plan: Planned,
    public log: RunLog,
    public path?: string,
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
    if (path === undefined) return new Journal(plan, new RunLog(header), undefined, undefined, earlier);
    const unlock = await lockLog(path);
    try {
      const file: Journal["file"] = { unlock };
      const journal = new Journal(plan, new RunLog(header), path, file, earlier);
      if (plan.settings.overwrite) requireReplaceable(path, LOG_FILE);
      if (plan.settings.overwrite || !existsSync(path)) return journal;
      const found = await readToResume(path, plan, recheck, (record) => {
        const model = ownModelIn(record);
        if (model) journal.ownModels.set(model.name, model);
        onRecord?.(record);
      });
      if (found) [journal.log, file.end] = [found.log, found.end];
      return journal;
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** The log has all that its last start planned, and every replay that this run wants. */
  get isFinished(): boolean {
    const { starts, planned, finished, audited, unblamed, header } = this.log;
    const done = header.identity.audit ? audited.size : finished.size;
    const awaitsReplays = this.plan.settings.replay && unblamed > 0;
    return starts.length > 0 && done >= planned.docs * planned.epochs && !awaitsReplays;
  }

  /** This run asks for more documents or epochs than the log had planned. */
  get isExtended(): boolean {
    const { starts, planned } = this.log;
    return starts.length > 0 && (this.plan.docs > planned.docs || this.plan.settings.epochs > planned.epochs);
  }

  /** Gives the file another name, which it returns, and begins an empty log in its place. */
  setAside(): string {
    const path = present(this.path, "log");
    const kept = freeName(`${path.replace(/\.jsonl$/i, "")}.earlier`, ".jsonl");
    moveOwnFile(path, kept, LOG_FILE);
    present(this.file, "log").end = undefined;
    this.log = new RunLog(this.plan.header);
    return kept;
  }

  /** Leaves the file as it is, and goes on with an empty log in memory. */
  detach(): void {
    this.path = undefined;
    this.log = new RunLog(this.plan.header);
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
      group: this.group,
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
