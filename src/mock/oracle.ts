import type { Call } from "../answer/answerer.js";
import { SetupError } from "../base/errors.js";
import { present } from "../base/lists.js";
import { type Random, randomFor } from "../base/random.js";
import { asWrongValue, type Corruption, corruptionsOf } from "../grade/corruptions.js";
import { type Question, writtenForm } from "../grade/question.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import { type CallTag, type ChatRequest, InfraError, type Model, type Reply } from "../models/model.js";
import type { Step } from "../step/step.js";
import { toolEnvelope } from "../step/tool.js";
import { faultAt, type Injection, parseInjections } from "./injections.js";
import type { MockSettings } from "./settings.js";

/** What the oracle is told about one call. */
export interface AnswerKey extends Question {
  /** The reply that gives an answer, in the form that the call asks for. */
  replyWith(written: unknown): Reply;
  /** Whether this answer would cost the document, were every later step right. By default it would. */
  isFatal?(answer: unknown): Promise<boolean>;
  /** In a fused call: the second part, given the answer to the first. */
  next?(answer: unknown): Promise<AnswerKey>;
  /** The wrong answers to choose from, where not every corruption will do. */
  mistakes?(): Pick<Corruption, "answer">[];
  /** The call may leave a model no way to be wrong, and an injected wrong value then does nothing. */
  mayHaveNoWrongAnswer?: boolean;
  /** The reply for an injected format error. By default the right reply is damaged. */
  malformed?: Reply;
}

/** Gives the key to a call, or the reply itself where there is no right one. */
export type KeyLookUp = (call: Call) => Promise<AnswerKey | Reply>;

interface OracleSettings {
  injections: Injection[];
  /** The chance that the verifier fails a wrong answer, and that it fails a right one. */
  recall: number;
  falseFlags: number;
}

/** Made-up speeds, in tokens a second, so that simulated costs have a realistic shape. */
const SPEED = { reading: 1000, writing: 50 };
const UNKNOWN_CALL = { name: "search_the_web", arguments: {} };

/** A model that knows the right answers, and errs where it is told to. Its faults come from each call's seed. */
export class Oracle implements Model {
  readonly name = "mock";
  readonly settings: OracleSettings;
  private readonly told = new WeakMap<ChatRequest, { call: Call; lookUp: KeyLookUp }>();

  constructor({ inject, recall, falseFlags }: MockSettings, steps: readonly Step[]) {
    this.settings = { injections: parseInjections(inject, steps), recall, falseFlags };
  }

  /** The grader calls this just before the request is sent, so the truth never passes through the answerer. */
  expect(request: ChatRequest, call: Call, lookUp: KeyLookUp): void {
    this.told.set(request, { call, lookUp });
  }

  async chat(request: ChatRequest): Promise<Reply> {
    const { call, lookUp } = present(this.told.get(request), "answer key");
    const key = await lookUp(call);
    if ("text" in key) return key;
    const random = randomFor(request.seed, "mock");
    const reply =
      call.role === "verifier"
        ? await judge(key, call.subject, this.settings, random)
        : await work(key, call, request, this.settings, random);
    return withSimulatedCost(request, reply);
  }
}

function withSimulatedCost(request: ChatRequest, reply: Reply): Reply {
  const promptTokens = estimatePromptTokens(request);
  const outputTokens = estimateTokens(reply.toolCalls ? JSON.stringify(reply.toolCalls) : reply.text);
  return { promptTokens, outputTokens, seconds: promptTokens / SPEED.reading + outputTokens / SPEED.writing, ...reply };
}

async function judge(
  { step, expected }: Question,
  subject: unknown,
  { recall, falseFlags }: OracleSettings,
  random: Random,
): Promise<Reply> {
  const isRight = (await step.compare(subject, expected.reference)).length === 0;
  const fails = random.next() < (isRight ? falseFlags : recall);
  // The reason names no value: it goes back to the worker, which may not learn the truth.
  const reason = fails ? "It does not match the data." : "It matches the data.";
  return { text: JSON.stringify({ reason, verdict: fails ? "fail" : "pass" }) };
}

async function work(
  first: AnswerKey,
  { task }: Call,
  request: ChatRequest,
  { injections }: OracleSettings,
  random: Random,
): Promise<Reply> {
  const parts: Record<string, unknown> = {};
  let isMalformed = false;
  for (let key: AnswerKey | undefined = first; key; ) {
    const { name, tools }: Step = key.step;
    const fault = faultAt(injections, name, random.next());
    if (fault === "infra_error") throw new InfraError("injected", "a simulated server failure", false);
    if (fault === "tool_error" && tools.length === 0) return { text: "", toolCalls: [UNKNOWN_CALL] };
    isMalformed ||= fault === "format_error";
    if (fault === "wrong_value") parts[name] = await wrongValue(key, request.tag, random.fork(name));
    else parts[name] = fault === "tool_error" ? badCalls(key, random.fork(name)) : writtenForm(key);
    key = await key.next?.(key.wellFormed(parts[name]) ?? key.expected.answer);
  }
  const written = first.next ? parts : parts[first.step.name];
  const reply = first.replyWith(task.inForm?.(written) ?? written);
  return (isMalformed && malformedReply(reply.text, first, request, random)) || reply;
}

/** Prefers a mistake that costs the document, so that an injection shows end to end. */
async function wrongValue(answerKey: AnswerKey, tag: CallTag, random: Random): Promise<unknown> {
  const corruptions = answerKey.mistakes?.() ?? corruptionsOf(answerKey);
  let harmless: unknown;
  for (const corruption of random.shuffle(corruptions)) {
    const answer = await asWrongValue(answerKey, corruption);
    if (answer === undefined) continue;
    if (await (answerKey.isFatal?.(answer) ?? true)) return corruption.answer;
    harmless ??= corruption.answer;
  }
  if (harmless !== undefined) return harmless;
  if (answerKey.mayHaveNoWrongAnswer) return writtenForm(answerKey);
  throw new SetupError(
    `--inject: ${answerKey.step.name} has no well-formed wrong answer on document ${tag.document}. Inject another class.`,
  );
}

function badCalls(answerKey: AnswerKey, random: Random): unknown {
  const calls = toolEnvelope.parse(writtenForm(answerKey)).tool_calls;
  const forbidden = answerKey.step.tools.find((tool) => tool.sensitive)?.name;
  const options = [[...calls, { ...UNKNOWN_CALL, name: forbidden ?? UNKNOWN_CALL.name }]];
  if (calls.length > 0 && !forbidden) options.push([...calls, ...calls], []);
  return { tool_calls: random.pick(options) };
}

/** A format error that the request leaves possible. A schema leaves none, and JSON mode only a wrong shape. */
function malformedReply(
  text: string,
  { step, wellFormed, malformed }: AnswerKey,
  { format }: ChatRequest,
  random: Random,
): Reply | undefined {
  const cutOff: Reply = { text: text.slice(0, text.length / 2), stop: "length" };
  if (typeof format === "object") return undefined;
  if (malformed) return malformed;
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
