// How one request of an agent is answered by the model: through its step's mitigations, the log, the cache and the budgets.

import pLimit from "p-limit";
import { type Answered, answerTask } from "../../answer/answer-task.js";
import type { Connection } from "../../answer/connection.js";
import type { Call } from "../../answer/mitigation.js";
import { hasThought } from "../../answer/thinking-check.js";
import { SetupError } from "../../base/errors.js";
import { fingerprint, tryParseJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import { redactData } from "../../base/secrets.js";
import { withoutUndefined } from "../../base/settings.js";
import { clip, oneLine } from "../../base/words.js";
import type { AgentRequest } from "../../endpoint/wire.js";
import type { CallRecord, InfraRecord, LogRecord } from "../../log/records.js";
import {
  type AgentOptions,
  type CallTag,
  type ChatRequest,
  InfraError,
  type MeasuredReply,
  type Message,
  type Relayed,
} from "../../models/model.js";
import { schemasHash } from "../../run/schemas-hash.js";
import type { Watchdog } from "../../run/watchdog.js";
import { nominalSampling } from "../../teach/sizing.js";
import { callTask } from "./call-task.js";
import type { CallQuestion } from "./grade/call.js";
import { callId, type KnownCalls, type Place } from "./known-calls.js";
import type { FindCall } from "./logged-calls.js";
import type { AgentPlan } from "./plan.js";
import type { CallStage } from "./stages.js";

/** Ends a try for now. A resume runs it again. */
export class Unfinished extends Error {
  constructor(override readonly cause?: InfraRecord | { unscoredAt: string }) {
    super("the try is not finished");
  }
}

export interface Asked extends Place {
  text: string;
  request: AgentRequest;
  key: string;
  stage: CallStage;
  isReplay: boolean;
  /** For the mock alone. */
  question: CallQuestion | undefined;
}

interface Context {
  plan: AgentPlan;
  known: KnownCalls;
  /** In a regrade or a recheck every reply comes from here, and none from a model. */
  earlier?: FindCall;
  watchdog: Watchdog;
  signal: AbortSignal;
  write(record: LogRecord): void;
}

export interface ModelCalls {
  /** Every attempt, and the reply that the agent gets. */
  answer(asked: Asked): Promise<{ answered: Extract<Answered, { by: "model" }>; reply: MeasuredReply }>;
  relay(place: Place, path: string, body: string | undefined): Promise<Relayed>;
}

const VERIFIER: Omit<AgentOptions, "api"> = { temperature: 0.2, maxTokens: 700, think: false };
const THINKING_VERIFIER_TOKENS = 4796;
const SEEDS = 2 ** 31;

export function modelCalls({ plan, known, earlier, watchdog, signal, write }: Context): ModelCalls {
  const slots = pLimit(plan.settings.concurrency);
  const lost = (tag: CallTag, error: unknown): unknown => {
    if (!(error instanceof InfraError)) return error;
    const { reason, message, transportRetries } = error;
    watchdog.lost(error);
    return new Unfinished({ type: "infra", ...tag, reason, message, transportRetries });
  };

  async function send(asked: Asked, call: Call, connection: Connection, request: ChatRequest): Promise<MeasuredReply> {
    if (signal.aborted || !watchdog.admits()) throw new Unfinished();
    plan.mock?.keys.set(request, { step: asked.stage.step.agent, question: asked.question, subject: call.subject });
    const reply = await connection.chat(request, signal).catch((error) => Promise.reject(lost(request.tag, error)));
    watchdog.answered(request, reply);
    refuseSmallContext(asked.request.prompt.messages, request.tag, reply);
    return reply;
  }

  async function replyTo(asked: Asked, call: Call): Promise<MeasuredReply> {
    const { document, epoch, key, stage, isReplay, request: own } = asked;
    const { role, n, prompt } = call;
    const made = known.at(asked).get(callId({ key, role, n }));
    if (made) return made.reply;
    const tag = { document, epoch, step: stage.step.agent.name, role, n };
    const about = {
      type: "call" as const,
      ...tag,
      key,
      replay: isReplay || undefined,
      messages: prompt.messages.map(logged),
      schemas: schemasHash(prompt),
    };
    if (earlier) {
      const old = earlier(about);
      if (!old) throw new Unfinished({ unscoredAt: tag.step });
      write({ ...old, ...about });
      return old.reply;
    }

    const named = plan.models.named[plan.stages.indexOf(stage)];
    const connection =
      (role === "verifier" && named?.verifier) || (named?.worker ?? (await plan.models.own(own.model)));
    const options = optionsFor(asked, call);
    // Each further sample needs a seed of its own, also where the agent has fixed one.
    const seed =
      role === "worker" && own.seed !== undefined
        ? own.seed + n - 1
        : randomFor(plan.settings.seed, document, epoch, key, role, n).int(0, SEEDS - 1);
    const request = { ...prompt, sampling: nominalSampling(options), seed, tag, options };
    const reply = await slots(() => send(asked, call, connection, request));
    const isOwnFormat = prompt.format === own.prompt.format && role === "worker";
    write({
      ...{ ...about, seed, reply },
      ...(!named?.worker && ownModelOf(connection)),
      constraint: isOwnFormat || !prompt.format ? undefined : "schema",
      thoughtUnasked: (options.think === false && hasThought(reply)) || undefined,
    });
    return reply;
  }

  return {
    async answer(asked) {
      const { stage, request, text } = asked;
      const task = callTask(stage.step.agent, request.prompt, text);
      const dialogue = answerTask(task, stage.mitigations, stage.choice.attempts);
      let turn = dialogue.next();
      while (!turn.done) {
        const { role, prompt } = turn.value;
        const reply = await replyTo(asked, turn.value);
        turn = dialogue.next(role === "worker" && prompt.format !== request.prompt.format ? unquoted(reply) : reply);
      }
      const answered = present(turn.value.by === "model" ? turn.value : undefined, "attempts");
      return { answered, reply: present(answered.attempts.at(-1), "attempt").sample.reply };
    },

    async relay(place, path, body) {
      const relay = await plan.models.relay();
      if (!relay) {
        throw new SetupError(
          `The agent asked for ${path}, and this run has no server to pass that on to. Run it with --model.`,
        );
      }
      const tag = { ...place, step: present(plan.header.steps.at(-1), "step"), role: "worker" as const, n: 1 };
      try {
        const relayed = await relay(path, body, signal);
        if (relayed.status < 400) return relayed;
        const words = `HTTP ${relayed.status} for ${path}: ${clip(oneLine(relayed.body), 200)}`;
        if (relayed.status >= 500 || relayed.status === 429) throw new InfraError("relay", words);
        throw new SetupError(
          `The server refused a request of the agent (${words}). Check the model that it names there.`,
        );
      } catch (error) {
        throw lost(tag, error);
      }
    },
  };
}

function optionsFor({ request: { options: own }, stage }: Asked, { role }: Call): AgentOptions {
  const { attempts, verifierThink: think = false } = stage.choice;
  const options = { ...own, ...stage.options };
  const refusal = stage.kinds
    .map((kind) => kind.refusal?.({ attempts, temperature: options.temperature ?? 1 }))
    .find(Boolean);
  if (refusal) throw new SetupError(`The agent sets its own temperature at ${stage.step.agent.name}. ${refusal}`);
  if (role === "worker") return options;
  return withoutUndefined({
    ...VERIFIER,
    ...(think && { think, maxTokens: THINKING_VERIFIER_TOKENS }),
    api: "ollama" as const,
    context: options.context,
  });
}

/** The header cannot say which models an agent will name, so each call says it. */
function ownModelOf({ name, info: { digest, traits } }: Connection): Pick<CallRecord, "model" | "weights"> {
  return { model: name, weights: digest || traits ? { digest, traits } : undefined };
}

/** A log has a hash in place of each image, which would otherwise be most of it, and it holds no secret. */
function logged(message: Message): CallRecord["messages"][number] {
  const images = message.images?.map((image) => fingerprint(image));
  return redactData(images ? { ...message, images } : message);
}

/** `constrain` holds a reply to JSON, which puts a plain word in quotes that the agent did not ask for. */
function unquoted(reply: MeasuredReply): MeasuredReply {
  const text = tryParseJson(reply.text);
  return typeof text === "string" ? { ...reply, text } : reply;
}

/** If the agent's messages hold nothing of the model's own, a prompt that does not fit is not the model's fault. */
function refuseSmallContext(messages: readonly Message[], tag: CallTag, { stop, promptTokens }: MeasuredReply): void {
  if (stop !== "context" || promptTokens !== null || messages.some(({ role }) => role === "assistant")) return;
  throw new SetupError(
    `The agent's prompt at ${tag.step} on document ${tag.document} does not fit the model's context. Start a new log with a larger --context. With --api openai, raise the server's own.`,
  );
}
