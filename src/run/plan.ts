// What the commands know of a chain or an agent. src/program has the two implementations.

import type { Connections } from "../answer/connection.js";
import type { NamedSetup } from "../answer/setup/setup.js";
import type { Case, Documented } from "../documents/definition.js";
import type { Document } from "../documents/document.js";
import type { DocumentSettings } from "../documents/settings.js";
import type { DocumentSource } from "../documents/source.js";
import type { CheckReport } from "../grade/check-report.js";
import type { LogState, TrialRecords } from "../log/log-state.js";
import type { GraderProbes, Identity, RunRecord } from "../log/records.js";
import type { Oracle } from "../mock/oracle.js";
import type { MockSettings } from "../mock/settings.js";
import type { Sampling } from "../models/model.js";
import type { TimeLimit } from "../step/time-limit.js";
import type { TaughtSetup } from "../teach/taught-setup.js";
import type { EarlierLog } from "./earlier-log.js";
import type { Journal } from "./journal.js";
import type { Place, Program } from "./program.js";
import type { DocumentProgress, OnProgress } from "./progress-counter.js";
import type { ReplyContext } from "./replies.js";
import type { RunSettings } from "./settings.js";
import type { Watchdog } from "./watchdog.js";

/** A chain or an agent as its definition has it, before a set-up is chosen. */
export interface Subject extends Documented {
  kind: "chain" | "agent";
  stepNames: readonly string[];
  /** The flags that load it, for a command that a message names. The built-in chain has none. */
  flags: readonly string[];
  /** Plans a measured run, as far as that needs no server. */
  draft(inputs: RunInputs, settings: RunSettings): Promise<DraftPlan>;
  /** Connects it to its models for `apply`, whose documents have no truth. */
  prepare(setup: NamedSetup, connections: Connections, timeLimit: TimeLimit): Promise<PreparedProgram>;
  /** Tests its labels and its grading, with no model. */
  check(settings: DocumentSettings, signal: AbortSignal): Promise<CheckReport>;
  /** The right answer of each step, as far as it is known without a run. */
  rightAnswers(document: Document, traps: readonly string[]): Promise<Record<string, unknown>>;
  /** The same, with these documents in place of its own. */
  withCases(cases: readonly Case[]): Subject;
  /** A hash of its version, its parameters and its source files. */
  sourceHash(): string;
}

export interface PreparedProgram {
  program: Program;
  warnings: string[];
}

/** What a run is made of, beside its subject and its plain settings. */
export interface RunInputs {
  setup: NamedSetup;
  mock?: MockSettings;
  /** Makes it an audit of the verifier. */
  audit?: NonNullable<Identity["audit"]>;
  /** The caller has kept the documents apart from all that taught the set-up, so none is left out. */
  isHeldOut?: boolean;
  /** Makes it a regrade, which takes its documents and replies from this log. */
  earlier?: EarlierLog;
  /** Ends the wait for the user's own code, when the run is stopped. */
  watchdog?: Watchdog;
  /** In a study: the parameters that this cell varies. */
  params?: string[];
}

export interface DraftPlan extends TaughtSetup {
  source: DocumentSource;
  docs: number;
  mock?: Oracle;
  /** The most calls that one try can take. */
  mostCalls: number;
  connect(connections: Connections): Promise<ConnectedPlan>;
}

/** The part of a plan that depends on the kind of program. */
export interface ConnectedPlan {
  program: Program;
  /** The first record of its log. */
  header: RunRecord;
  /** What the first step's sampling would be without a chosen limit or context. */
  usualSampling: Sampling;
  /** Problems that do not stop the run, but that a reader of its report must know about. */
  warnings: string[];
  graderProbes: GraderProbes;
  /** A resume finds changes by running the program again, and ignores the hash of the prompts, which only names the log. */
  isCheckedByRunning?: boolean;
  /** Its examples or sizes came from the run's documents, so only its frozen set-up can be applied. */
  needsFrozenSetup?: boolean;
  createGrader(plan: Plan): Grader;
}

/** A run with every choice made and every check passed. Nothing has been written yet. */
export interface Plan extends ConnectedPlan, Pick<DraftPlan, "source" | "docs" | "mock"> {
  subject: Subject;
  settings: RunSettings;
  /** What its log is called, unless the user says. */
  name: string;
}

/** One try, as the grader is given it. */
export interface TryContext extends ReplyContext {
  log: Journal;
  signal: AbortSignal;
  progress: DocumentProgress;
}

/** Runs a program on labelled documents, and logs how each try turned out. One grader serves one log. */
export interface Grader {
  grade(context: TryContext): Promise<void>;
  /** Runs after every try has been graded. `runEach` schedules more work on tries, and does not log its server failures. */
  finish?(journal: Journal, runEach: RunEach): Promise<void>;
  /** Sees each logged try while a resume reads it, and throws `stale` if it would now be graded differently. */
  recheck?(logged: TrialRecords, log: LogState, stale: (change: string) => Error): Promise<void>;
  /** Describes a change since the log was written that `recheck` cannot see. It throws Unfinished if it is stopped. */
  findChange(journal: Journal, check: RecheckContext): Promise<string | undefined>;
}

export type RunEach = (places: readonly Place[], unit: string, work: Grader["grade"]) => Promise<void>;

export interface RecheckContext {
  /** The log holds a finished measurement. An unfinished one goes on unless it is shown to have changed. */
  isFinished: boolean;
  watchdog: Watchdog;
  onProgress?: OnProgress;
}

/** A run whose log is open. It is checked with `restartOutdated` before it advances. */
export interface OpenRun {
  plan: Plan;
  journal: Journal;
  grader: Grader;
}
