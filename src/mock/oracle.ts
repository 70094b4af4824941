import { answerTurn } from "../answer/prompt.js";
import type { Task } from "../answer/task.js";
import { SetupError } from "../base/errors.js";
import { type Random, randomFor } from "../base/random.js";
import { groundedCorruptions } from "../grade/candidates.js";
import { asWrongValue, corruptionsOf, type Question, writtenForm } from "../grade/corruptions.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import { type CallTag, type ChatRequest, InfraError, type Model, type Reply } from "../models/model.js";
import type { Candidates } from "../step/step.js";
import { toolEnvelope } from "../step/tool.js";
import { faultAt, type Injection } from "./injections.js";

/** What the oracle is told about one call. */
export interface AnswerKey extends Question {
  /** Whether this answer would cost the document, were every later step right. */
  isFatal(answer: unknown): Promise<boolean>;
  /** In a fused call: the second part, given the answer to the first. */
  next?(answer: unknown): Promise<AnswerKey>;
  /** In a verifier's call: the answer under review. */
  subject?: unknown;
  inForm?: Task["inForm"];
  /** What the reply is held to, under `ground`. */
  candidates?: Candidates;
}

export interface OracleSettings {
  injections: Injection[];
  /** The chance that the verifier fails a wrong answer, and that it fails a right one. */
  recall: number;
  falseFlags: number;
}

/** Made-up speeds, in tokens a second, so that simulated costs have a realistic shape. */
const SPEED = { reading: 1000, writing: 50 };

/** A model that knows the right answers, and errs where it is told to. Its faults come from the call's seed. */
export function oracle(settings: OracleSettings, lookUp: (tag: CallTag) => Promise<AnswerKey>): Model {
  return {
    name: "mock",
    async chat(request) {
      const random = randomFor(request.seed, "mock");
      const answerKey = await lookUp(request.tag);
      const reply =
        request.tag.role === "verifier"
          ? await judge(answerKey, settings, random)
          : await work(answerKey, request, settings, random);
      return withSimulatedCost(request, reply);
    },
  };
}

export function withSimulatedCost(request: ChatRequest, reply: Reply): Reply {
  const promptTokens = estimatePromptTokens(request);
  const outputTokens = estimateTokens(reply.toolCalls ? JSON.stringify(reply.toolCalls) : reply.text);
  return { ...reply, promptTokens, outputTokens, seconds: promptTokens / SPEED.reading + outputTokens / SPEED.writing };
}

export async function judge(
  { step, subject, expected }: Question & { subject?: unknown },
  { recall, falseFlags }: OracleSettings,
  random: Random,
): Promise<Reply> {
  const isRight = (await step.compare(subject, expected.reference)).length === 0;
  const fails = random.next() < (isRight ? falseFlags : recall);
  // The reason names no value: it goes back to the agent, which may not learn the truth.
  return {
    text: JSON.stringify(
      fails
        ? { reason: "It does not match the data.", verdict: "fail" }
        : { reason: "It matches the data.", verdict: "pass" },
    ),
  };
}

async function work(
  first: AnswerKey,
  request: ChatRequest,
  { injections }: OracleSettings,
  random: Random,
): Promise<Reply> {
  const parts: Record<string, unknown> = {};
  let malformed = false;
  for (
    let answerKey: AnswerKey | undefined = first;
    answerKey;
    answerKey = await answerKey.next?.(answerKey.wellFormed(parts[answerKey.step.name]) ?? answerKey.expected.answer)
  ) {
    const { name } = answerKey.step;
    const fault = faultAt(injections, name, random.next());
    if (fault === "infra_error") throw new InfraError("injected", "a simulated server failure", false);
    malformed ||= fault === "format_error";
    if (fault === "wrong_value") parts[name] = await wrongValue(answerKey, request.tag, random.fork(name));
    else parts[name] = fault === "tool_error" ? badCalls(answerKey, random.fork(name)) : writtenForm(answerKey);
  }
  const { content: text, toolCalls } = answerTurn(
    request,
    first.next ? parts : (first.inForm?.(parts[first.step.name]) ?? parts[first.step.name]),
  );
  return (malformed && spoil(text, first, request, random)) || { text, toolCalls };
}

/** Prefers a mistake that costs the document, so that an injection shows end to end. */
async function wrongValue(answerKey: AnswerKey, tag: CallTag, random: Random): Promise<unknown> {
  const { candidates } = answerKey;
  const corruptions = candidates ? groundedCorruptions(answerKey, candidates) : corruptionsOf(answerKey);
  let harmless: unknown;
  for (const corruption of random.shuffle(corruptions)) {
    const answer = await asWrongValue(answerKey, corruption);
    if (answer === undefined) continue;
    if (await answerKey.isFatal(answer)) return corruption.answer;
    harmless ??= corruption.answer;
  }
  if (harmless !== undefined) return harmless;
  // With no other candidate, a model cannot go wrong.
  if (candidates) return writtenForm(answerKey);
  throw new SetupError(
    `--inject: ${answerKey.step.name} has no well-formed wrong answer on document ${tag.document}. Inject another class.`,
  );
}

function badCalls(answerKey: AnswerKey, random: Random): unknown {
  const calls = toolEnvelope.parse(writtenForm(answerKey)).tool_calls;
  const forbidden = answerKey.step.tools.find((tool) => tool.sensitive)?.name;
  const options = [[...calls, { name: forbidden ?? "search_the_web", arguments: {} }]];
  if (calls.length > 0 && !forbidden) options.push([...calls, ...calls], []);
  return { tool_calls: random.pick(options) };
}

/** A format error that the request leaves possible. A schema leaves none, and JSON mode only a wrong shape. */
function spoil(
  text: string,
  { step, wellFormed }: AnswerKey,
  { format }: ChatRequest,
  random: Random,
): Reply | undefined {
  const cutOff: Reply = { text: text.slice(0, text.length / 2), stop: "length" };
  if (typeof format === "object") return undefined;
  // At a tool step, a reply without a readable call would be a tool error.
  if (step.tools.length > 0) return cutOff;
  const wrongShape = { answer: "see above" };
  if (wellFormed(wrongShape) !== undefined) return cutOff;
  const options: Reply[] = [
    { text: JSON.stringify(wrongShape) },
    { text: text.slice(0, -1) },
    { text: "Sure, I can help with that!" },
    cutOff,
  ];
  return format === "json" && random.next() < 3 / 4 ? undefined : random.pick(format ? options.slice(0, 1) : options);
}
