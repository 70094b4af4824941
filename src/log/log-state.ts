import { textHash } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { groupBy, oneTo } from "../base/lists.js";
import { MisplacedRecord } from "./read-records.js";
import type {
  CallRecord,
  DocumentRecord,
  FoundRecord,
  GraderProbes,
  InfraRecord,
  LoggedSample,
  LogRecord,
  RunRecord,
  StartRecord,
  StepRecord,
  TryRecord,
  VerdictRecord,
} from "./records.js";
import { withFoundStep } from "./step-facts.js";

/** All that a log holds of one epoch of one document. */
export interface TrialRecords {
  document: number;
  epoch: number;
  steps: StepRecord[];
  calls: CallRecord[];
  /** The record of an agent's finished try. An agent has no step records. */
  tried?: TryRecord;
  isComplete?: boolean;
  /** The infrastructure error that interrupted it, unless a resume has gone on since. */
  infra?: InfraRecord;
  /** How many infrastructure errors have interrupted it. */
  losses: number;
}

/** What is kept of a document in place of its text. */
interface DocumentKeys {
  name?: string;
  isRow: boolean;
  pairKey: string;
  textHash: string;
  /** The absolute truth of the last step. */
  expected: unknown;
}

export const trialKey = (document: number, epoch: number): string => `${document}/${epoch}`;
export const keysOf = ({ name, row, pairKey, text, expected }: DocumentRecord): DocumentKeys => ({
  name,
  isRow: row !== undefined,
  pairKey,
  textHash: textHash(text),
  expected,
});

export function callsOf(
  { calls }: Pick<TrialRecords, "calls">,
  step: string,
  role: CallRecord["role"],
  n: number | undefined,
): CallRecord[] {
  return calls.filter((call) => call.step === step && call.role === role && call.n === n);
}

/** The `n` of each worker's call that went into a sample. */
export function callsIn({ n, calls, votes }: LoggedSample & { votes?: LoggedSample[] }): number[] {
  return calls ?? votes?.flatMap(callsIn) ?? (n === undefined ? [] : [n]);
}

/**
 * Where a run stands, which is all that a resume needs. It refuses a record that cannot come next. A trial keeps its
 * records only until it is complete, so memory grows slowly with the number of documents.
 */
export class LogState {
  readonly starts: StartRecord[] = [];
  readonly documents = new Map<number, DocumentKeys>();
  readonly finished = new Set<string>();
  readonly unfinished = new Map<string, TrialRecords>();
  readonly audited = new Set<number>();
  private chosen: ReadonlySet<number> | undefined;

  /** The steps that were found while an agent ran, in the order in which they first occurred. */
  readonly found = new Map<string, FoundRecord["when"]>();

  /** `header` also lists the steps that are found, once they are. */
  constructor(public header: RunRecord) {}

  get planned(): { docs: number; epochs: number } {
    return this.starts.at(-1) ?? { docs: 0, epochs: 1 };
  }

  /** The numbers of the first `docs` planned documents. */
  plannedNumbers(docs = this.planned.docs): number[] {
    return this.starts.at(-1)?.numbers?.slice(0, docs) ?? oneTo(docs);
  }

  get keys(): readonly string[] | undefined {
    return this.starts.findLast(({ keys }) => keys)?.keys;
  }

  /** The key by which each planned document is paired with one in another run, by the document's number. */
  plannedKeys(): Map<number, string> {
    const { keys } = this;
    return new Map(this.plannedNumbers().map((number, index) => [number, keys?.[index] ?? this.nameOf(number)]));
  }

  /** A document's own id, or else its number. */
  nameOf(number: number): string {
    return this.documents.get(number)?.name ?? String(number);
  }

  /** Undefined in a log that is older than the grader's probes. */
  get grader(): GraderProbes | undefined {
    return this.starts.findLast(({ grader }) => grader)?.grader;
  }

  /** Returns the records of the trial that this one belongs to, if it belongs to one. */
  add(record: LogRecord): TrialRecords | undefined {
    if (record.type === "run") throw new MisplacedRecord("a second run starts here, but a log holds one");
    if (record.type === "start") {
      if (record.docs > LIMITS.docs || record.epochs > LIMITS.epochs)
        throw new MisplacedRecord("it plans more than a run can hold");
      this.starts.push(record);
      this.chosen = record.numbers && new Set(record.numbers);
    } else if (record.type === "document") this.documents.set(record.id, keysOf(record));
    else if (record.type === "found") {
      if (!this.header.identity.agent || this.header.steps.includes(record.step))
        throw new MisplacedRecord("it repeats an earlier step");
      this.found.set(record.step, record.when);
      this.header = withFoundStep(this.header, record.step);
    } else if (record.type === "audited") {
      this.audited.add(record.document);
      this.unfinished.delete(trialKey(record.document, 1));
    } else if (record.type === "blame" || (record.type === "call" && record.replay)) {
      if (!this.finished.has(trialKey(record.document, record.epoch))) {
        throw new MisplacedRecord(`the try of document ${record.document} is missing before its replay`);
      }
    } else return this.addToTrial(record);
    return undefined;
  }

  private addToTrial(record: CallRecord | StepRecord | TryRecord | InfraRecord | VerdictRecord): TrialRecords {
    const { document, epoch } = record;
    const key = trialKey(document, epoch);
    if (!(this.chosen?.has(document) ?? document <= this.planned.docs) || epoch > this.planned.epochs) {
      throw new MisplacedRecord(`no start record before it plans document ${document}, epoch ${epoch}`);
    }
    if (!this.documents.has(document)) {
      throw new MisplacedRecord(`the record of document ${document} is missing before it`);
    }
    const records = this.unfinished.get(key) ?? { document, epoch, steps: [], calls: [], losses: 0 };
    const due = this.finished.has(key) ? undefined : this.header.steps[records.steps.length];
    const { audit, agent } = this.header.identity;
    const isDue = agent ? due && record.type !== "step" : record.type !== "try" && (audit || record.step === due);
    if (!isDue) {
      throw new MisplacedRecord(
        `document ${document} is ${due ? `at step ${due}` : "complete"} here, so a line is missing or repeated`,
      );
    }
    this.unfinished.set(key, records);
    records.infra = record.type === "infra" ? record : undefined;

    if (record.type === "infra") records.losses++;
    else if (record.type === "call") {
      if (callsOf(records, record.step, record.role, record.n).some((call) => call.key === record.key)) {
        throw new MisplacedRecord("it repeats an earlier call");
      }
      records.calls.push(record);
    } else if (record.type === "verdict") {
      if (callsOf(records, record.step, "verifier", record.n).length === 0) {
        throw new MisplacedRecord("its call is missing before it");
      }
    } else if (record.type === "try") {
      records.tried = record;
      for (const part of partsOf(records)) requireCalls(part.step, part.records);
      records.isComplete = true;
    } else {
      requireCalls(record, records);
      records.isComplete = records.steps.push(record) === this.header.steps.length || record.ends;
    }
    if (records.isComplete) {
      this.unfinished.delete(key);
      this.finished.add(key);
    }
    return records;
  }
}

function requireCalls({ step, fusedInto = step, attempts }: StepRecord, records: TrialRecords): void {
  const has = (role: CallRecord["role"], n: number): boolean => callsOf(records, fusedInto, role, n).length > 0;
  const hasAll = attempts.every(
    (attempt) =>
      (!attempt.verdict || has("verifier", attempt.verdict.n)) && callsIn(attempt).every((n) => has("worker", n)),
  );
  if (!hasAll) throw new MisplacedRecord("a call that it grades is missing before it");
}

/** Presents each call of an agent's try as if it were a chain's step, with the model calls that answered it. */
export function partsOf(records: TrialRecords): { step: StepRecord; records: TrialRecords; recovered?: boolean }[] {
  const { document, epoch, tried } = records;
  const calls = groupBy(records.calls, ({ key }) => key);
  return (tried?.calls ?? []).map(({ key, opening: _opening, inexact: _inexact, recovered, ...graded }) => {
    const step: StepRecord = { type: "step", document, epoch, by: "model", stopped: false, outlook: null, ...graded };
    return { step, recovered, records: { document, epoch, steps: [step], calls: calls.get(key) ?? [], losses: 0 } };
  });
}
