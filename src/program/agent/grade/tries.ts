// Runs an agent on one document: once to be graded, and after a failure again with right replies in the model's place.

import { asJson } from "../../../base/json.js";
import { present } from "../../../base/lists.js";
import { redactData } from "../../../base/secrets.js";
import { type Document, pairKeyOf } from "../../../documents/document.js";
import { type AgentWork, type Launcher, runAgent } from "../../../endpoint/run-agent.js";
import type { Endpoint, Refusal } from "../../../endpoint/server.js";
import type { AgentReply, AgentRequest } from "../../../endpoint/wire.js";
import { gradeEach } from "../../../grade/grade-step.js";
import type { LoggedAgentCall, LoggedEnding, TryRecord } from "../../../log/records.js";
import { type MeasuredReply, replySchema } from "../../../models/model.js";
import type { Journal } from "../../../run/journal.js";
import { agentCallOf, spaced } from "../call-steps.js";
import { OTHER } from "../define-agent.js";
import { callId, type KnownCalls, type Place } from "../known-calls.js";
import type { Asked, ModelCalls } from "../model-calls.js";
import type { AgentPlan } from "../plan.js";
import { gradeCall, isAsPlanted, plantedReply, questionFor } from "./call.js";

export interface Bench {
  plan: AgentPlan;
  /** Without one, the try leaves no record of its document. */
  journal?: Journal;
  known: KnownCalls;
  model: ModelCalls;
  endpoint: Endpoint;
  launcher: Launcher;
  signal: AbortSignal;
}

const OPENING_CHARACTERS = 80;

async function run(
  bench: Bench,
  document: Document,
  epoch: number,
  isReplay: boolean,
  answer: (asked: Asked) => Promise<PlainReply>,
): Promise<LoggedEnding> {
  const { plan, model, endpoint, launcher, signal } = bench;
  const place: Place = { document: document.id, epoch };
  const expected = await plan.results.expected(document);
  if (!isReplay) bench.journal?.admit(document, pairKeyOf(plan.agent, document), expected);
  const chat = async (request: AgentRequest, key: string): ReturnType<AgentWork["chat"]> => {
    const call = agentCallOf(request.prompt);
    const stage = present(
      plan.stages.find(({ step }) => step.matches(call)),
      "step",
    );
    const question = await questionFor(stage.step, call, document);
    return forAgent(await answer({ ...place, text: document.text, request, key, stage, question, isReplay }), key);
  };
  const relay: AgentWork["relay"] = (path, body) => model.relay(place, path, body);
  const ending = await runAgent(endpoint, launcher, document.text, { chat, relay, limits: plan.limits, signal });
  // An agent that catches an error may print it as its answer, with a secret in it.
  return redactData(await plan.results.grade(ending, expected));
}

/** The graded try. Every call gets the model's reply. */
export async function gradedTry(bench: Bench, document: Document, epoch: number): Promise<TryRecord> {
  const place = { document: document.id, epoch };
  const { known, model } = bench;
  const logged = new Set([...known.at(place).values()].map(({ key }) => key));
  const calls: LoggedAgentCall[] = [];
  const ending = await run(bench, document, epoch, false, async (asked) => {
    const { request, key, stage, question } = asked;
    const { name } = stage.step.agent;
    const [firstLine = ""] = redactData(request.prompt.messages[0]?.content ?? "")
      .trimStart()
      .split("\n");
    const opening = spaced(firstLine).slice(0, OPENING_CHARACTERS);
    const call: LoggedAgentCall = {
      ...{ step: name, key, attempts: [] },
      ...(question ? { expected: asJson(question.expected.answer) } : { unlabelled: true }),
      opening: name === OTHER ? opening : undefined,
    };
    calls.push(call);
    const { answered, reply } = await model.answer(asked);
    call.attempts = await gradeEach(answered, (sample) =>
      gradeCall(sample.reply, request.prompt, stage.step, question),
    );
    if (question && !isAsPlanted(reply, question)) call.inexact = true;
    return reply;
  });
  for (const { key } of calls) logged.delete(key);
  return { type: "try", ...place, calls, ...ending, varies: logged.size > 0 && !ending.stop ? true : undefined };
}

/**
 * A replay. The steps up to `lastKept` get the model's logged replies, and the later ones right replies. The model is
 * asked only where there is neither. `kept` are the calls that got a logged reply although they have a label.
 */
export async function replay(
  bench: Bench,
  document: Document,
  epoch: number,
  lastKept: number,
): Promise<LoggedEnding & { kept: Set<string> }> {
  const { plan, known, model } = bench;
  const kept = new Set<string>();
  const ending = await run(bench, document, epoch, true, async (asked) => {
    const { key, stage, question } = asked;
    const made = known.at(asked).get(callId({ key, role: "worker", n: 1 }));
    const isKept = made !== undefined && !made.replay && plan.stages.indexOf(stage) <= lastKept;
    if (isKept) kept.add(key);
    if (isKept || !question) return (await model.answer(asked)).reply;
    const atStep = [...known.at(asked).values()].filter(
      ({ step, role }) => step === stage.step.agent.name && role === "worker",
    );
    const right = plantedReply(
      question,
      made?.reply,
      atStep.map(({ reply }) => reply),
    );
    return right ? replySchema.parse(right) : (await model.answer(asked)).reply;
  });
  return { ...ending, kept };
}

type PlainReply = Omit<MeasuredReply, "seconds" | "clock">;

/** The reply as the model server would have sent it. Its ids follow from the request, so later requests repeat too. */
function forAgent(reply: PlainReply, key: string): AgentReply | Refusal {
  const { text, thinking, toolCalls = [], stop, detail, promptTokens, outputTokens } = reply;
  if (detail !== undefined && stop !== "loop") return { status: stop === "context" ? 400 : 500, message: detail };
  const id = key.replace(".", "");
  return {
    ...{ id, text, thinking, promptTokens, outputTokens },
    toolCalls: toolCalls.map(({ name, arguments: given = {} }, index) => ({
      id: `call_${id}_${index}`,
      name,
      arguments: given,
    })),
    isCutOff: ["length", "context", "loop", "oversized"].includes(stop),
  };
}
