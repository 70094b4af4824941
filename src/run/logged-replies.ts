import { loadLog, type RunLog } from "../analysis/trials/run-log.js";
import { fingerprint } from "../base/json.js";
import { trialKey } from "../log/log-state.js";
import type { CallRecord, DocumentRecord, InfraRecord } from "../log/records.js";
import type { CallTag, Prompt } from "../models/model.js";
import { KnownCalls } from "../program/agent/known-calls.js";
import { hasSameSchemas, schemasHash } from "./schemas-hash.js";

/** A document that the logged replies cannot take to its end. */
export interface Unscored {
  document: number;
  epoch: number;
  step: string;
  /** `new_call`: the chain now makes a call that the run never did, such as a retry. */
  reason: "prompt_changed" | "new_call";
}

interface Kept {
  /** The times that the infrastructure lost the call. */
  losses: InfraRecord[];
  /** Prompts are most of a log's size, and their hash is enough. */
  call?: Omit<CallRecord, "messages"> & { prompt: string };
}

const keyOf = ({ document, epoch, step, role, n }: CallTag): string => [document, epoch, step, role, n].join("/");

/** A log's replies, to answer the calls of its run a second time. */
export class LoggedReplies {
  readonly log: RunLog;
  readonly documents = new Map<number, DocumentRecord>();
  /** The system message of each step's worker. */
  readonly instructions = new Map<string, string>();
  readonly unscored: Unscored[] = [];
  readonly agentCalls = new KnownCalls(true);
  private readonly calls = new Map<string, Kept>();

  constructor(readonly path: string) {
    this.log = loadLog(path, {
      onRecord: (record) => {
        if (record.type === "document") this.documents.set(record.id, record);
        if (record.type === "call" && record.key) return this.agentCalls.take(record);
        if (record.type !== "call" && record.type !== "infra") return;
        const kept = this.calls.get(keyOf(record)) ?? { losses: [] };
        this.calls.set(keyOf(record), kept);
        if (record.type === "infra") kept.losses.push(record);
        else this.keep(kept, record);
      },
    });
  }

  /** Older logs hold no hash of the schemas and tools that were sent. */
  get hasSchemas(): boolean {
    return [...this.calls.values()].some(({ call }) => call?.schemas !== undefined);
  }

  /** The documents that the run has begun, in order. */
  get ids(): number[] {
    return this.log.plannedNumbers().filter((id) => this.documents.has(id));
  }

  private keep(kept: Kept, { messages, ...call }: CallRecord): void {
    kept.call = { ...call, prompt: fingerprint(messages) };
    if (call.role === "worker") this.instructions.set(call.step, messages[0]?.content ?? "");
  }

  /** What the log holds of a call. The last record has its reply, if there is one to this very prompt. */
  recordsFor(tag: CallTag, prompt: Prompt): (CallRecord | InfraRecord)[] {
    const { messages } = prompt;
    const { document, epoch, step } = tag;
    const { losses = [], call } = this.calls.get(keyOf(tag)) ?? {};
    if (call?.prompt === fingerprint(messages) && hasSameSchemas(call, schemasHash(prompt))) {
      const { prompt: _hash, constraint, schemas, reply, ...place } = call;
      return [...losses, { ...place, messages, constraint, schemas, reply }];
    }
    const wasFinished = this.log.finished.has(trialKey(document, epoch)) || this.log.audited.has(document);
    if (!call && !wasFinished) return losses;
    this.unscored.push({ document, epoch, step, reason: call ? "prompt_changed" : "new_call" });
    return [];
  }
}
