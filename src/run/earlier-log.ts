import { loadLog, type RunLog } from "../analysis/trials/run-log.js";
import { fingerprint } from "../base/json.js";
import { type LogState, trialKey } from "../log/log-state.js";
import type { CallRecord, DocumentRecord, InfraRecord, LogRecord, TryRecord } from "../log/records.js";
import type { CallTag } from "../models/model.js";
import type { Place } from "./program.js";
import { type CallRequest, type Fetch, hasSameSchemas, isSameCall } from "./replies.js";
import { Unfinished } from "./scheduler.js";

/** A document that the logged replies cannot take to its end. */
export interface Unscored extends Place {
  step: string;
  /** `new_call`: the program now makes a call that the run never did, such as a retry. */
  reason: "prompt_changed" | "new_call";
}

/** The earlier log has no reply to a call, although it should have. */
export class NotLogged extends Unfinished {
  constructor(readonly unscored: Unscored) {
    super();
  }
}

/** A log as the source of replies, with which its run is made a second time. */
export class EarlierLog {
  readonly log: RunLog;
  readonly documents = new Map<number, DocumentRecord>();
  readonly tries: TryRecord[] = [];
  /** Filled in while the run is made again. */
  readonly unscored: Unscored[] = [];
  /** Older logs hold no hash of the schemas and tools that were sent. */
  hasSchemas = false;
  private readonly calls = new Map<string, CallRecord[]>();
  private readonly promptHashes = new Map<CallRecord, string>();
  private readonly losses = new Map<string, InfraRecord[]>();

  constructor(readonly path: string) {
    this.log = loadLog(path, { onRecord: (record) => this.take(record) });
  }

  /** The documents that the run has begun, in order. */
  get ids(): number[] {
    return this.log.plannedNumbers().filter((id) => this.documents.has(id));
  }

  callsAt({ document, epoch }: Place): CallRecord[] {
    return this.calls.get(trialKey(document, epoch)) ?? [];
  }

  /** The logged call that has this very prompt. */
  find(request: CallRequest): CallRecord | undefined {
    const logged = this.callsAt(request).find((record) => isSameCall(record, request));
    const isSame = logged && this.promptHashes.get(logged) === fingerprint(request.messages);
    return isSame && hasSameSchemas(logged, request) ? logged : undefined;
  }

  /** Replies from this log. `onLoss` is given each record of a server failure on the call, so that it can be copied. */
  replies(find = this.find.bind(this), onLoss?: (record: InfraRecord) => void): Fetch {
    return async (_call, request) => {
      const logged = find(request);
      if (!logged) this.refuseIfChanged(request);
      const losses = request.replay ? [] : (this.losses.get(callKey(request))?.splice(0) ?? []);
      for (const loss of losses) onLoss?.(loss);
      if (!logged) throw new Unfinished();
      const { model, weights, seed, thoughtUnasked, reply } = logged;
      return { ...request, model, weights, seed, thoughtUnasked, reply };
    };
  }

  /** A try that the run never finished may simply not have got as far as this call. */
  private refuseIfChanged(request: CallRequest): void {
    const { document, epoch, step } = request;
    const wasMade = this.callsAt(request).some((logged) => callKey(logged) === callKey(request));
    if (!wasMade && !isFinishedIn(this.log, request)) return;
    throw new NotLogged({ document, epoch, step, reason: wasMade ? "prompt_changed" : "new_call" });
  }

  private take(record: LogRecord): void {
    if (record.type === "document") this.documents.set(record.id, record);
    if (record.type === "try") this.tries.push(record);
    if (record.type === "infra") addTo(this.losses, callKey(record), record);
    if (record.type !== "call") return;
    // Prompts are most of a log's size, so only their hashes are kept. An agent's are kept whole, for `similarCalls`.
    const kept = record.key ? record : { ...record, messages: [] };
    this.promptHashes.set(kept, fingerprint(record.messages));
    addTo(this.calls, trialKey(record.document, record.epoch), kept);
    this.hasSchemas ||= record.schemas !== undefined;
  }
}

export const isFinishedIn = ({ finished, audited }: LogState, { document, epoch }: Place): boolean =>
  finished.has(trialKey(document, epoch)) || audited.has(document);

const callKey = ({ document, epoch, step, role, n }: CallTag): string => [document, epoch, step, role, n].join("/");

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
