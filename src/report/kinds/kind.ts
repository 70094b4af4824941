import type { StepSummary } from "../../analysis/summary/step-summary.js";
import type { Summary } from "../../analysis/summary/summary.js";
import type { Trace } from "../../analysis/trials/trace.js";
import type { Block, Prose, Text } from "../page/page.js";

/** All that reports say differently of a chain and of an agent. */
export interface KindReport {
  name: string;
  /** What the hash in the log's header was taken of. */
  hashed: string;
  howGraded: string;
  howBlamed: string;
  /** Why a failure can be blamed on no step. */
  whyUnlabelled: string;
  /** How a step that was graded right can still lose a document. */
  rightButLost?: string;
  /** What the cost of a document leaves out. */
  costNote?: string;
  /** Completes "Of 9 failures, 4 were silent and 5 …". */
  visibleFailures(summary: Summary): string;
  /** What to try at the costliest step, where `fixes` are the mitigations that could help. */
  nextToTry(fixes: readonly string[]): string;
  /** The rules of the races of `optimize`. */
  howRaced(countSlips: boolean): string;
  /** Completes "Then …, or add a larger model", after a confirmation has missed its target. */
  howToSearchAgain: string;
  /** Completes "To …:", before the command that uses a set-up. */
  howToShip: string;
  furtherAdvice?(step: StepSummary, summary: Summary): string | false;
  /** What follows the table of outcomes: in a terminal, and in the report. */
  briefSections?(summary: Summary): Block[];
  sections?(summary: Summary): Block[];
  /** What a trace puts before the name of a trial's nth answer. */
  answerLabel(n: number): string;
  /** How a trace ends. */
  traceEnding(trace: Trace): Prose[];
  /** How a step that did not fail came to lose its document. */
  howItWasLost(trace: Trace, index: number): string;
  /** Why a finished trial has no answer at a step. */
  whySkipped(trace: Trace): Text;
}
