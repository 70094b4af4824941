import { existsSync } from "node:fs";
import { RunLog } from "../analysis/run-log.js";
import { sameJson } from "../base/json.js";
import { VERSION } from "../base/version.js";
import { lockLog } from "../log/lock.js";
import { type LogEnd, type LogWriter, logWriter } from "../log/log-writer.js";
import type { LogRecord, StartRecord } from "../log/records.js";
import type { LoggedReplies } from "./logged-replies.js";
import type { Plan } from "./plan.js";
import { readToResume } from "./resume.js";

interface OpenOptions {
  /** Every reply comes from this log, and none from a model. */
  earlier?: LoggedReplies;
  /** Sees each record that is already there. */
  onRecord?(record: LogRecord): void;
}

/** A run's log, open for writing. Without a path it is kept in memory alone. */
export class Journal {
  private writer: LogWriter | undefined;

  private constructor(
    private readonly plan: Plan,
    readonly log: RunLog,
    readonly path?: string,
    private readonly file?: { end?: LogEnd; unlock(): void },
    readonly earlier?: LoggedReplies,
  ) {}

  /** Takes the lock and reads what is there. Changes nothing. */
  static async open(plan: Plan, path: string | undefined, { earlier, onRecord }: OpenOptions = {}): Promise<Journal> {
    const { header } = plan;
    if (path === undefined) return new Journal(plan, new RunLog(header));
    const unlock = await lockLog(path);
    try {
      const found = existsSync(path) && !plan.settings.overwrite ? await readToResume(path, plan, onRecord) : undefined;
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
    const { stages, settings, warnings, grader } = this.plan;
    const { concurrency, timeout, maxTime, maxCalls, maxTotalTokens } = settings;
    const { host, serverVersion } = stages[0]?.worker.connection.info ?? {};
    this.write({
      type: "start",
      time: new Date().toISOString(),
      chaingrade: VERSION,
      ...extent,
      ...{ concurrency, host, serverVersion, timeout, maxTime, maxCalls, maxTotalTokens },
      regraded: this.earlier && true,
      warnings: warnings.length > 0 ? warnings : undefined,
      grader: sameJson(grader, this.log.grader) ? undefined : grader,
    });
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
