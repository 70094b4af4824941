import type { z } from "zod";
import type { MeasuredReply, Message } from "../models/model.js";
import type { Problem, Step } from "../step/step.js";
import type { Draft } from "./prompt.js";
import type { Reading } from "./read/reading.js";
import type { Task } from "./task.js";

/** How sure the model was of an answer. */
export interface Sureness {
  /** The sum over the tokens of its values. A grammar forces the tokens between them, which would score low. */
  logprob: number;
  /** The key whose value had the lowest. */
  field?: string;
}

/** One answer to a task, from one call or from several. */
export interface Sample extends Reading {
  /** The number of the call whose reply this is. For a sample of several calls, it is the one that represents them. */
  n: number;
  reply: MeasuredReply;
  /** Every call that it took. The answerer fills this in, so no sampler can leave one out of the cost. */
  calls?: number[];
  /** Where it won a vote: all the samples. */
  votes?: Sample[];
  /** In a vote: the `n` of the first sample that gave the same answer. */
  agreesWith?: number;
  /** Why the sampler that made it does not trust it. */
  doubt?: Problem;
  /** How sure the model was of its values, where the server tells. */
  sureness?: Sureness;
  /** The first reply had an error, and this is how it was mended. */
  repaired?: Repair;
}

interface Repair {
  by: "reading" | "asking" | "forcing";
  /** The reason code of the first reply's error. */
  reason: string;
}

export type Sampler = (task: Task) => Promise<Sample>;

export interface Verdict {
  n: number;
  verdict: "pass" | "fail" | "unreadable";
  reason: string;
}

/** What a guard or a verifier said about a well-formed answer. */
export interface Review {
  refusal?: string;
  verdict?: Verdict;
  /** Present if the answer is rejected: what the model is told. */
  objection?: string;
}

/** Makes one call, after every mitigation has adapted it. `subject` is the answer that a verifier is asked about. */
export type MakeCall = (draft: Draft, task: Task, subject?: unknown) => Promise<{ n: number; reply: MeasuredReply }>;

/** Each hook is one place in the answering of a step. A mitigation has the hooks that it needs, and no truth. */
export interface Mitigation {
  /** Answers in the model's place. */
  solve?(task: Task): unknown;
  /** Changes each request. */
  adapt?(draft: Draft, task: Task): Draft;
  /**
   * Wraps the samplers that come after it in the list. It may draw from `inner` several times, and with another task:
   * a task holds both the prompt and its reader, so the two change together.
   */
  sample?(inner: Sampler, task: Task, makeCall: MakeCall): Promise<Sample>;
  /** Whether it leaves every reply to this task as it is, so that the reply can be streamed. */
  passesThrough?(task: Task): boolean;
  /** Makes one sample of several small tasks. `answer` gives each its own votes and attempts. */
  divide?(task: Task, answer: Sampler): Promise<Sample>;
  /** An error that code can see gets another attempt. */
  retriesFaults?: boolean;
  /** A check in code, on every attempt. */
  check?(answer: unknown, task: Task): Review;
  /** A check by a model, on every attempt but the last. */
  review?(reading: Reading, task: Task, makeCall: MakeCall): Promise<Review>;
}

/** A worked example: a task's data with its right answer. */
export interface Example {
  data: string;
  /** In an agent: the turns of the conversation between the data and the answer. */
  turns?: Message[];
  /** As a reply would have it. */
  answer: unknown;
  /** The text that it comes from, where a generator could make that text again. */
  document?: string;
  /** Hashes that identify that document and its near copies, so that they can be left out of a run. */
  mark?: string;
}

/** What labelled documents have taught one task. It is plain data, so a set-up can hold it. */
export interface Teaching {
  examples: readonly Example[];
  lessons: readonly string[];
  /** The labelled documents that `near` and `locate` learn from. */
  pool: readonly Example[];
}

export type FailureClass = "format_error" | "tool_error" | "wrong_value";

type OptionValues<Options extends z.ZodRawShape> = z.output<z.ZodObject<Options>>;

/** A mitigation as it is declared: its name, what it needs and costs, and how to create its hooks. */
export interface MitigationKind<Options extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  /** What it does, in words that make a sentence after its name. Reports print it. */
  summary: string;
  /** The failures that a report suggests it for, each with its place among the suggestions. */
  helpsWith: Partial<Record<FailureClass, number>>;
  /** Its own settings. Each becomes a flag, a key of a set-up and of a study, and part of a run's identity. */
  options?: Options;
  /** An option that it cannot do without. */
  needsOption?: string;
  /** The option, a list, that turns it on by itself. The list at the top of a set-up holds at every step. */
  turnedOnBy?: string;
  learnsFrom?: keyof Teaching;
  /** It has a `solve`, so the step makes no call. */
  solves?: boolean;
  /** It can ask for another attempt, so `--attempts` matters. */
  usesAttempts?: boolean;
  /** It has a `review`, which costs a verifier's call at each attempt but the last. */
  usesVerifier?: boolean;
  /** It has a `divide`, so its examples are pieces, and its calls grow with their number. */
  divides?: boolean;
  /** It holds answers to the step's candidates, so a right answer that is not among them is counted. */
  usesCandidates?: boolean;
  /** A key that it adds to the model's reply, and removes before the program sees that reply. */
  addsKey?: string;
  /** It can work on a call that does two steps. */
  fusable?: boolean;
  /** Unless it is bound to steps, it leaves out those of an agent that have no schema, as long as any has one. */
  prefersSchema?: boolean;
  /** Why it cannot apply to this step, if it cannot. */
  obstacle?(step: Step, chain: readonly Step[]): string | undefined;
  /** Why it would do nothing under these settings, with the fix. */
  refusal?(settings: { temperature: number; attempts: number }): string | false;
  /** The most calls that one sample takes, where one of the samplers inside it takes `inner`. */
  mostCalls?(inner: number, options: OptionValues<Options>, step: Step): number;
  create(inputs: Teaching & { options: OptionValues<Options> }): Mitigation;
}

export function defineMitigation<Options extends z.ZodRawShape = Record<never, never>>(
  kind: MitigationKind<Options>,
): MitigationKind<Options> {
  return kind;
}

/** The refusal of a mitigation that acts only by a further attempt. */
export const needsTwoAttempts =
  (name: string) =>
  ({ attempts }: { attempts: number }): string | false =>
    attempts === 1 && `With --attempts 1, ${name} can never act. Allow at least 2.`;

/** A step with its mitigations, in nesting order. */
export interface Binding {
  step: Step;
  kinds: readonly MitigationKind[];
}

export const kindsAt = (steps: readonly Step[], bindings: readonly Binding[]): MitigationKind[] =>
  bindings.flatMap(({ step, kinds }) => (steps.includes(step) ? kinds : []));
