import { existsSync } from "node:fs";
import { foldLog, RunLog, textHash, trialKey } from "../analysis/run-log.js";
import { callsOf } from "../analysis/trial.js";
import { SetupError } from "../base/errors.js";
import { sameJson } from "../base/json.js";
import { randomFor } from "../base/random.js";
import { VERSION } from "../base/version.js";
import { lockLog } from "../log/lock.js";
import { type LogWriter, logWriter } from "../log/log-writer.js";
import type { LogEnd } from "../log/read-records.js";
import type { LogRecord, StartRecord } from "../log/records.js";
import { type CallTag, InfraError, type MeasuredReply, type Prompt } from "../models/model.js";
import type { Connection } from "./connection.js";
import { pairKeyOf } from "./document-source.js";
import { identityChanges } from "./identity.js";
import { PerfectAgent } from "./perfect-agent.js";
import type { Plan } from "./plan.js";
import { changeSince } from "./same-grader.js";
import type { Job } from "./schedule.js";

const START_AFRESH = "Choose another --out, or start again with --overwrite.";

interface CallOrder {
  connection: Connection;
  tag: CallTag;
  prompt: Prompt;
  rank: readonly number[];
  /** Sees a new reply before it is logged, and may refuse it by throwing. */
  vet?(reply: MeasuredReply): void;
}

/** Reads a log, and refuses it unless this run would have written the same. */
function readToResume(path: string, plan: Plan): ReturnType<typeof foldLog> {
  const refuse = (changes: readonly (string | undefined)[]): void => {
    const lines = changes.flatMap((change) => (change ? [`  ${change}`] : []));
    if (lines.length > 0) {
      throw new SetupError([`${path} holds another run, so it cannot be resumed:`, ...lines, START_AFRESH].join("\n"));
    }
  };
  const found = foldLog(path, {
    onRecord: (record) => record.type === "run" && refuse(identityChanges(record.identity, plan.header.identity)),
    onTrial: (records, _trial, log) => refuse([changeSince(records, log.documents, plan)]),
  });
  const { log } = found;
  if (log) for (const records of log.unfinished.values()) refuse([changeSince(records, log.documents, plan)]);
  return found;
}

/** A run's log, open for writing. Without a path it is kept in memory alone. */
export class Journal {
  private writer: LogWriter | undefined;
  private isWarm = false;

  private constructor(
    private readonly plan: Plan,
    readonly log: RunLog,
    private readonly file?: { path: string; end?: LogEnd; unlock(): void },
  ) {}

  /** Takes the lock and reads what is there. Changes nothing. */
  static async open(plan: Plan, path: string | undefined): Promise<Journal> {
    const { header } = plan;
    if (path === undefined) return new Journal(plan, new RunLog(header));
    const unlock = await lockLog(path);
    try {
      const found = existsSync(path) && !plan.settings.overwrite ? readToResume(path, plan) : undefined;
      return new Journal(plan, found?.log ?? new RunLog(header), { path, end: found?.log && found.end, unlock });
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Loads the models if there is work for them, and only then touches the file. */
  async start(
    extent: Pick<StartRecord, "docs" | "epochs" | "untilDecided">,
    hasWork: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    const { worker, verifier, sampling, settings } = this.plan;
    if (hasWork && !this.isWarm) {
      for (const connection of [verifier, worker]) {
        await connection?.warmUp?.(sampling, signal).catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
      }
      this.isWarm = true;
    }
    if (this.file && !this.writer) {
      this.writer = logWriter(this.file.path, this.file.end);
      if (!this.file.end) this.writer.write(this.log.header);
    }
    const { concurrency, timeout, maxTime, maxCalls, maxTotalTokens } = settings;
    const { host, serverVersion } = worker.info;
    const time = new Date().toISOString();
    this.write({
      type: "start",
      time,
      chaingrade: VERSION,
      ...extent,
      concurrency,
      host,
      serverVersion,
      timeout,
      maxTime,
      maxCalls,
      maxTotalTokens,
    });
  }

  write(record: LogRecord): void {
    this.writer?.write(record);
    this.log.add(record);
  }

  /** Logs a document if it is new, and returns the agent that knows its truth. */
  async admit(id: number): Promise<PerfectAgent> {
    const { source, steps, chain } = this.plan;
    const perfect = await PerfectAgent.of(steps, source.get(id));
    const { name, text, truth } = perfect.document;
    const pairKey = pairKeyOf(chain, perfect.document);
    // A logged document that has since changed gets this far only if no call was made for it.
    if (!sameJson(this.log.documents.get(id), { pairKey, textHash: textHash(text) })) {
      this.write({ type: "document", id, name, text, truth, pairKey, expected: perfect.last.expected.answer });
    }
    return perfect;
  }

  /** A call's reply: from the log if it is there, or else from the model. Undefined if the infrastructure lost it. */
  async *call({ connection, tag, prompt, rank, vet }: CallOrder): Job<MeasuredReply | undefined> {
    const { document, epoch, step, role, n } = tag;
    const records = this.log.unfinished.get(trialKey(document, epoch));
    const [logged] = records ? callsOf(records, step, role, n) : [];
    if (logged) {
      if (sameJson(logged.messages, prompt.messages)) return logged.reply;
      throw new SetupError(
        `The prompt of ${step} on document ${document} is not the one in the log: the chain has changed. ${START_AFRESH}`,
      );
    }

    // The mitigation is not part of the seed, so two runs make the same calls until their answers part.
    const seed = randomFor(this.plan.settings.seed, document, epoch, step, role, n).int(0, 2 ** 31 - 1);
    try {
      const reply = yield { connection, rank, request: { ...prompt, sampling: this.plan.sampling, seed, tag } };
      vet?.(reply);
      const constraint = prompt.format && (prompt.format === "json" ? "json" : "schema");
      this.write({ type: "call", ...tag, seed, messages: prompt.messages, constraint, reply });
      return reply;
    } catch (error) {
      if (!(error instanceof InfraError)) throw error;
      this.write({
        type: "infra",
        ...tag,
        reason: error.reason,
        message: error.message,
        transportRetries: error.transportRetries,
      });
      return undefined;
    }
  }

  close(): void {
    this.writer?.close();
    this.file?.unlock();
  }
}
