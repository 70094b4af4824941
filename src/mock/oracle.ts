import { answerTurn } from "../agent/prompt.js";
import { SetupError } from "../base/errors.js";
import { type Random, randomFor } from "../base/random.js";
import { toolEnvelope } from "../chain/tool.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import { type CallTag, type ChatRequest, InfraError, type Model, type Reply } from "../models/model.js";
import { asWrongValue, corruptionsOf, type Question, writtenForm } from "./corruptions.js";
import { faultAt, type Injection } from "./injections.js";

/** What the oracle is told about one call. */
export interface Crib extends Question {
  /** Whether this answer would cost the document, were every later step right. */
  isFatal(answer: unknown): Promise<boolean>;
  /** In a fused call: the second part, given the answer to the first. */
  next?(answer: unknown): Crib;
  /** In a verifier's call: the answer under review. */
  subject?: unknown;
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
export function oracle(settings: OracleSettings, lookUp: (tag: CallTag) => Crib): Model {
  return {
    name: "mock",
    async chat(request) {
      const random = randomFor(request.seed, "mock");
      const crib = lookUp(request.tag);
      const reply =
        request.tag.role === "verifier" ? judge(crib, settings, random) : await work(crib, request, settings, random);
      const promptTokens = estimatePromptTokens(request);
      const outputTokens = estimateTokens(reply.toolCalls ? JSON.stringify(reply.toolCalls) : reply.text);
      return {
        ...reply,
        promptTokens,
        outputTokens,
        seconds: promptTokens / SPEED.reading + outputTokens / SPEED.writing,
      };
    },
  };
}

function judge({ step, subject, expected }: Crib, { recall, falseFlags }: OracleSettings, random: Random): Reply {
  const isRight = step.compare(subject, expected.reference).length === 0;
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

async function work(first: Crib, request: ChatRequest, { injections }: OracleSettings, random: Random): Promise<Reply> {
  const parts: Record<string, unknown> = {};
  let malformed = false;
  for (
    let crib: Crib | undefined = first;
    crib;
    crib = crib.next?.(crib.wellFormed(parts[crib.step.name]) ?? crib.expected.answer)
  ) {
    const { name } = crib.step;
    const fault = faultAt(injections, name, random.next());
    if (fault === "infra_error") throw new InfraError("injected", "a simulated server failure", false);
    malformed ||= fault === "format_error";
    if (fault === "wrong_value") parts[name] = await wrongValue(crib, request.tag, random.fork(name));
    else parts[name] = fault === "tool_error" ? badCalls(crib, random.fork(name)) : writtenForm(crib);
  }
  const { content: text, toolCalls } = answerTurn(request, first.next ? parts : parts[first.step.name]);
  return (malformed && spoil(text, first, request, random)) || { text, toolCalls };
}

/** Prefers a mistake that costs the document, so that an injection shows end to end. */
async function wrongValue(crib: Crib, tag: CallTag, random: Random): Promise<unknown> {
  let harmless: unknown;
  for (const corruption of random.shuffle(corruptionsOf(crib))) {
    const answer = asWrongValue(crib, corruption);
    if (answer === undefined) continue;
    if (await crib.isFatal(answer)) return corruption.answer;
    harmless ??= corruption.answer;
  }
  if (harmless !== undefined) return harmless;
  throw new SetupError(
    `--inject: ${crib.step.name} has no well-formed wrong answer on document ${tag.document}. Inject another class.`,
  );
}

function badCalls(crib: Crib, random: Random): unknown {
  const calls = toolEnvelope.parse(writtenForm(crib)).tool_calls;
  const forbidden = crib.step.tools.find((tool) => tool.sensitive)?.name;
  const options = [[...calls, { name: forbidden ?? "search_the_web", arguments: {} }]];
  if (calls.length > 0 && !forbidden) options.push([...calls, ...calls], []);
  return { tool_calls: random.pick(options) };
}

/** A format error that the request leaves possible. A schema leaves none, and JSON mode only a wrong shape. */
function spoil(text: string, { step, wellFormed }: Crib, { format }: ChatRequest, random: Random): Reply | undefined {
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
