import { existsSync } from "node:fs";
import { keysOf, RunLog, trialKey } from "../analysis/run-log.js";
import { callsOf } from "../analysis/trial.js";
import { asJson, sameJson } from "../base/json.js";
import { randomFor } from "../base/random.js";
import { VERSION } from "../base/version.js";
import { pairKeyOf } from "../documents/source.js";
import type { Connection } from "../execution/connection.js";
import type { Job } from "../execution/schedule.js";
import { hasThought, refuseCrampedThinking } from "../execution/thinking-check.js";
import { PerfectAgent } from "../grading/perfect-agent.js";
import { lockLog } from "../log/lock.js";
import { type LogWriter, logWriter } from "../log/log-writer.js";
import type { LogEnd } from "../log/read-records.js";
import type { LogRecord, StartRecord } from "../log/records.js";
import { type CallTag, InfraError, type MeasuredReply, type Prompt, type Sampling } from "../models/model.js";
import type { LoggedReplies } from "./logged-replies.js";
import type { Plan } from "./plan.js";
import { readToResume, staleLog } from "./resume.js";

interface CallOrder {
  connection: Connection;
  sampling: Sampling;
  tag: CallTag;
  prompt: Prompt;
  rank: readonly number[];
  /** Sees a new reply before it is logged, and may refuse it by throwing. */
  vet?(reply: MeasuredReply): void;
}

/** A run's log, open for writing. Without a path it is kept in memory alone. */
export class Journal {
  private writer: LogWriter | undefined;
  private isWarm = false;
  /** The connections that have thought unasked since this start. */
  private readonly thinkers = new Set<Connection>();

  private constructor(
    private readonly plan: Plan,
    readonly log: RunLog,
    private readonly file?: { path: string; end?: LogEnd; unlock(): void },
    private readonly earlier?: LoggedReplies,
  ) {}

  /** Takes the lock and reads what is there. Changes nothing. With `earlier`, every reply comes from there. */
  static async open(plan: Plan, path: string | undefined, earlier?: LoggedReplies): Promise<Journal> {
    const { header } = plan;
    if (path === undefined) return new Journal(plan, new RunLog(header));
    const unlock = await lockLog(path);
    try {
      const found = existsSync(path) && !plan.settings.overwrite ? await readToResume(path, plan) : undefined;
      return new Journal(
        plan,
        found?.log ?? new RunLog(header),
        { path, end: found?.log && found.end, unlock },
        earlier,
      );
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
    const { worker, verifier, settings, warnings, grader } = this.plan;
    if (hasWork && !this.isWarm) {
      for (const connection of [verifier, worker]) {
        const sampling = connection === worker ? this.plan.sampling : this.plan.verifierSampling;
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
    for (const start of this.earlier?.log.starts ?? []) this.write(start);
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
      regraded: this.earlier && true,
      warnings: warnings.length > 0 ? warnings : undefined,
      grader: sameJson(grader, this.log.grader) ? undefined : grader,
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
    const record = {
      type: "document" as const,
      id,
      name,
      text,
      truth,
      pairKey,
      expected: asJson(perfect.last.expected.answer),
    };
    // A logged document that has since changed gets this far only if no call was made for it.
    if (!sameJson(this.log.documents.get(id), keysOf(record))) this.write(record);
    return perfect;
  }

  /** A call's reply: from the log if it is there, or else from the model. Undefined if the infrastructure lost it. */
  async *call({ connection, sampling, tag, prompt, rank, vet }: CallOrder): Job<MeasuredReply | undefined> {
    const { document, epoch, step, role, n } = tag;
    const records = this.log.unfinished.get(trialKey(document, epoch));
    const [logged] = records ? callsOf(records, step, role, n) : [];
    if (logged) {
      if (sameJson(logged.messages, prompt.messages)) return logged.reply;
      throw staleLog(this.file?.path ?? "", [`the prompt of ${step} on document ${document} has changed`], this.plan);
    }
    if (this.earlier) {
      const found = this.earlier.recordsFor(tag, prompt.messages);
      for (const record of found) this.write(record);
      return found.find((record) => record.type === "call")?.reply;
    }

    // The mitigation is not part of the seed, so two runs make the same calls until their answers part.
    const seed = randomFor(this.plan.settings.seed, document, epoch, step, role, n).int(0, 2 ** 31 - 1);
    try {
      const reply = yield { connection, rank, request: { ...prompt, sampling, seed, tag } };
      vet?.(reply);
      // A limit that the user chose stands, and a model that is no server's has no request to ignore.
      if (this.plan.settings.maxTokens === undefined && connection.info.server !== undefined) {
        refuseCrampedThinking(connection.name, { sampling, tag }, reply, this.thinkers.has(connection));
      }
      const thoughtUnasked = sampling.think === false && hasThought(reply) ? true : undefined;
      if (thoughtUnasked) this.thinkers.add(connection);
      const constraint = prompt.format && (prompt.format === "json" ? "json" : "schema");
      this.write({ type: "call", ...tag, seed, messages: prompt.messages, constraint, thoughtUnasked, reply });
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
