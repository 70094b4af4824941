// Runs an agent on one document: once to be graded, and after a failure again with right replies in the model's place.

import { type Answered, type Ask, answerer, byModel, lastAttempt } from "../../../answer/answerer.js";
import type { ReadyStage } from "../../../answer/stage.js";
import type { OwnRequest, Task } from "../../../answer/task.js";
import { SetupError } from "../../../base/errors.js";
import { asJson } from "../../../base/json.js";
import { inTurn, present } from "../../../base/lists.js";
import { redactData } from "../../../base/secrets.js";
import { type Document, faultOn } from "../../../documents/document.js";
import type { DocumentSource } from "../../../documents/source.js";
import { grade, gradeEach } from "../../../grade/grade-step.js";
import type { LoggedAgentCall, LoggedEnding, TryRecord } from "../../../log/records.js";
import { type MeasuredReply, measuredReplySchema, type Prompt } from "../../../models/model.js";
import type { Plan } from "../../../run/plan.js";
import { loggedReplies, type ReplyContext } from "../../../run/replies.js";
import { ChainError } from "../../../step/user-code.js";
import { type CallStep, spaced } from "../call-steps.js";
import type { AgentProgram } from "../program.js";
import { answerKeyOf, type CallQuestion, gradeCall, isAsPlanted, plantedReply, questionFor } from "./call.js";
import type { MadeCall } from "./recovery.js";
import { withRecoveries } from "./recovery.js";
import type { ResultGrader } from "./result.js";

export interface MeasuredAgent<Planned = Plan> {
  plan: Planned;
  program: AgentProgram;
  steps: readonly CallStep[];
  /** How many of the steps the definition has. They come first. */
  definedSteps: number;
  results: ResultGrader;
  usesPlaceholders: boolean;
}

/** All that one try needs of a plan. */
export type TriedAgent = MeasuredAgent<{ source: Pick<DocumentSource, "get"> }>;

export interface AgentTry extends ReplyContext {
  signal: AbortSignal;
  /** Sees the stage of each call, before anything is logged for it. */
  onFound?(stage: ReadyStage): void;
  /** Sees each request of a graded try, with the reply that the agent got. */
  onCalls?(made: readonly MadeCall[]): void;
}

/** One request of the agent, with its right reply if it is labelled. */
interface AskedCall {
  stage: ReadyStage;
  task: Task;
  own: OwnRequest;
  question: CallQuestion | undefined;
  /** Answers it through its step's mitigations, from the log or the model. */
  answer(): Promise<Answered>;
}

const OPENING_CHARACTERS = 80;

/** Adds the document to an error of the definition's code. The agent's own exceptions are results, and never come here. */
function definitionFault(document: Document, error: unknown): unknown {
  const fault = faultOn(document, error);
  if (!(fault instanceof ChainError)) return fault;
  fault.message = fault.message
    .replace("The chain's own code", "The agent's definition")
    .replace("Fix the chain", "Fix it");
  return fault;
}

export const expectedOf = (results: ResultGrader, document: Document): Promise<unknown> =>
  results.expected(document).catch((error) => Promise.reject(definitionFault(document, error)));

async function runTry(
  { plan, program, steps, results, usesPlaceholders }: TriedAgent,
  tried: AgentTry,
  isReplay: boolean,
  respond: (asked: AskedCall) => Promise<Answered>,
): Promise<LoggedEnding> {
  const { place, signal, onFound } = tried;
  const document = plan.source.get(place.document);
  const ask: Ask = async (stage, task) => {
    const own = present(task.own, "request");
    onFound?.(stage);
    const question = await questionFor(present(steps[stage.index], "step"), own.prompt, document);
    const replies = loggedReplies(tried, {
      isReplay,
      answerKey: async (call) => answerKeyOf(question, call, place, usesPlaceholders),
      checkReply: (_call, reply) =>
        refuseSmallContext(own.prompt, reply, `${stage.steps[0].name} on document ${document.id}`),
    });
    return respond({ stage, task, own, question, answer: () => answerer(replies)(stage, task) });
  };
  try {
    const expected = await results.expected(document);
    // An agent that catches an error may print it as its answer, with a secret in it.
    return redactData(await results.grade(await program.runAsIs(document.text, ask, signal), expected));
  } catch (error) {
    throw definitionFault(document, error);
  }
}

export class ContextTooSmall extends SetupError {}

/** If the agent's messages hold nothing of the model's own, a prompt that does not fit is not the model's fault. */
function refuseSmallContext({ messages }: Prompt, { stop, promptTokens }: MeasuredReply, where: string): void {
  if (stop !== "context" || promptTokens !== null || messages.some(({ role }) => role === "assistant")) return;
  throw new ContextTooSmall(
    `The agent's prompt at ${where} does not fit the model's context. Start a new log with a larger --context. With --api openai, raise the server's own.`,
  );
}

/** The graded try. Every call gets the model's reply. */
export async function gradedTry(agent: TriedAgent, tried: AgentTry): Promise<TryRecord> {
  const { document, epoch } = tried.place;
  const unrepeated = new Set(tried.log.callsAt(tried.place).map(({ key }) => key));
  const asked: (AskedCall & { answered: Promise<Answered> })[] = [];
  const ending = await runTry(agent, tried, false, (call) => {
    const answered = call.answer();
    asked.push({ answered, ...call });
    unrepeated.delete(call.own.key);
    return answered;
  });
  // A call is graded only now, since its grade can depend on the calls after it.
  const made = await inTurn(asked.entries(), async ([index, { stage, own, question, answered }]): Promise<MadeCall> => {
    const step = present(agent.steps[stage.index], "step");
    const { key, prompt } = own;
    const attempts = byModel(await answered);
    const { reply } = lastAttempt(attempts).sample;
    const isNamed = stage.index < agent.definedSteps;
    const call: LoggedAgentCall = {
      step: stage.steps[0].name,
      key,
      attempts: await gradeEach(attempts, async ({ reply: given, fault, gate }) => {
        // The permission gate has put words of its own in the place of a forbidden call.
        if (gate && fault) return grade({ fault, gate });
        return Object.assign(await gradeCall(given, prompt, step, question, index === asked.length - 1), { gate });
      }),
      ...(question ? { expected: asJson(question.expected.answer) } : { unlabelled: true }),
      signals: attempts.signals,
      inexact: question && !isAsPlanted(reply, question) ? true : undefined,
      opening: isNamed ? undefined : openingOf(prompt),
    };
    return { call, prompt, reply };
  }).catch((error) => Promise.reject(definitionFault(agent.plan.source.get(document), error)));
  tried.onCalls?.(made);
  const calls = withRecoveries(made, ending);
  return {
    type: "try",
    document,
    epoch,
    calls,
    ...ending,
    varies: unrepeated.size > 0 && !ending.stop ? true : undefined,
  };
}

function openingOf({ messages }: Prompt): string {
  const [firstLine = ""] = redactData(messages[0]?.content ?? "")
    .trimStart()
    .split("\n");
  return spaced(firstLine).slice(0, OPENING_CHARACTERS);
}

/**
 * A replay. The steps up to `lastKept` get the model's logged replies, and the later ones right replies. The model is
 * asked only where there is neither. `kept` are the keys of the calls that got a logged reply.
 */
export async function replay(
  agent: MeasuredAgent,
  tried: AgentTry,
  lastKept: number,
): Promise<LoggedEnding & { kept: Set<string> }> {
  const kept = new Set<string>();
  const ending = await runTry(agent, tried, true, async ({ stage, task, own: { key }, question, answer }) => {
    const atStep = tried.log
      .callsAt(tried.place)
      .filter(({ step, role }) => step === stage.steps[0].name && role === "worker");
    const made = atStep.find((call) => call.key === key && call.n === 1);
    const isKept = made !== undefined && !made.replay && stage.index <= lastKept;
    if (isKept) kept.add(key);
    const others = atStep.map(({ reply }) => reply);
    const addedKeys = stage.kinds.flatMap(({ addsKey }) => addsKey ?? []);
    const right = !isKept && question && plantedReply(question, made?.reply, others, addedKeys);
    if (!right) return answer();
    const planted = measuredReplySchema.parse({ ...right, seconds: 0, clock: "wall" });
    // A forbidden call must not reach the agent even where a label asks for it.
    const mitigations = stage.mitigations.filter((_one, index) => stage.kinds[index]?.turnedOnBy);
    return answerer(async () => planted)({ ...stage, mitigations }, task);
  });
  return { ...ending, kept };
}
