import type { AgentStep } from "../chain/agent-step.js";
import type { MeasuredReply, Prompt, Role } from "../models/model.js";
import type { Draft } from "./prompt.js";
import type { Reading } from "./reading.js";
import type { Task } from "./task.js";

/** A call that the agent wants made. */
export interface Call {
  role: Role;
  /** Counts this role's calls for the step, from 1. */
  n: number;
  attempt: number;
  prompt: Prompt;
  /** The answer that a verifier is asked about. */
  subject?: unknown;
}

/**
 * The agent does no I/O: it yields each call and is handed the reply. So the scheduler can order calls into
 * waves, and a resumed run can hand it replies from the log.
 */
export type Dialogue<Result> = Generator<Call, Result, MeasuredReply>;

export interface Sample extends Reading {
  n: number;
  reply: MeasuredReply;
  /** Under `vote`: the `n` of the first sample that gave the same answer. */
  agreesWith?: number;
}

export interface Verdict {
  n: number;
  verdict: "pass" | "fail" | "unreadable";
  reason: string;
}

/** What the checks after the code's own had to say of a well-formed answer. */
export interface Review {
  refusal?: string;
  verdict?: Verdict;
  /** Present if the answer is rejected: what the model is told. */
  objection?: string;
}

/** Makes one call, after every mitigation has shaped it. */
export type Ask = (draft: Draft, subject?: unknown) => Dialogue<{ n: number; reply: MeasuredReply }>;

/** Each hook is one place in the answering of a step. A mitigation has the hooks that it needs, and no truth. */
export interface Mitigation {
  /** Answers in the model's place. */
  solve?(task: Task): unknown;
  adapt?(draft: Draft, task: Task): Draft;
  /** Makes one attempt of several samples. */
  sample?(draw: () => Dialogue<Sample>, task: Task): Dialogue<{ kept: Sample; votes: Sample[] }>;
  /** An error that code can see gets another attempt. */
  retriesFaults?: boolean;
  /** A check in code, on every attempt. */
  check?(answer: unknown, task: Task): Review;
  /** A check by a model, on every attempt but the last. */
  review?(reading: Reading, task: Task, ask: Ask): Dialogue<Review>;
}

/** What a run hands to its mitigations. */
export interface MitigationInputs {
  votes: number;
  /** A perfect agent's turn at this task, on another document than the task's. */
  exampleFor(task: Task): { data: string; written: unknown };
  lessonsFor(step: string): readonly string[];
}

export interface MitigationKind {
  name: string;
  /** It can ask for another attempt, so `--attempts` matters. */
  usesAttempts?: boolean;
  /** It can work on a call that does two steps. */
  fusable?: boolean;
  /** Why it cannot apply to this step, if it cannot. */
  obstacle?(step: AgentStep, chain: readonly AgentStep[]): string | undefined;
  create(supplies: MitigationInputs): Mitigation;
}
