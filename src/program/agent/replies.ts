// What an agent gets in place of the model server's own replies.

import type { ModelOpener } from "../../answer/connection.js";
import type { ReadyStage } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { tryParseJson } from "../../base/json.js";
import { percentDecoded } from "../../base/secrets.js";
import type { AgentReply, Refusal } from "../../endpoint/apis/api.js";
import { madeUpId } from "../../models/messages.js";
import type { MeasuredReply, Relayed } from "../../models/model.js";
import { connectionsOf, OWN_MODELS } from "../../run/program.js";

/** Where the server gave a call no id, it gets one that follows from the request, so that later requests repeat too. */
export function forAgent(reply: MeasuredReply, key: string): AgentReply | Refusal {
  const { text, thinking, toolCalls = [], stop, detail, promptTokens, outputTokens, logprobs, envelope } = reply;
  if (detail !== undefined && stop !== "loop") {
    const isFull = stop === "context";
    const status = (envelope?.status ?? 0) >= 400 ? Number(envelope?.status) : isFull ? 400 : 500;
    return { status, message: detail, code: isFull ? "context_length_exceeded" : undefined, envelope };
  }
  return {
    id: key.replace(".", ""),
    text,
    thinking,
    promptTokens,
    outputTokens,
    logprobs,
    envelope: detail === undefined ? envelope : undefined,
    toolCalls: toolCalls.map((call, index) => ({ ...call, id: call.id ?? madeUpId(key, index) })),
    isCutOff: ["length", "context", "loop", "oversized"].includes(stop),
  };
}

const DESCRIBED_MODEL = /^\/api\/show$|^\/v1\/models\/(.+)$/;

/** Passes a request for embeddings, or for facts about models, on to the server. */
export async function relaySideCall(
  { stages, connections }: { stages: readonly ReadyStage[]; connections: ModelOpener },
  path: string,
  body: string | undefined,
  signal: AbortSignal,
): Promise<Relayed> {
  const chosen = connectionsOf({ stages }).find(({ name }) => name !== OWN_MODELS);
  const [isAboutModel, id] = DESCRIBED_MODEL.exec(path) ?? [];
  // If the agent chooses its own models, any name will do to get at the server, since nothing checks it here.
  const server = chosen?.relay ? chosen : await connections.access.models("any", "worker");
  if (isAboutModel && chosen) {
    // The agent asks about the model that it names, which the server need not have, since another answers in its place.
    if (chosen.relay && chosen.info.server === "ollama" && !id) {
      return chosen.relay(
        path,
        JSON.stringify({ ...Object(tryParseJson(body ?? "")), model: chosen.name, name: undefined }),
        signal,
      );
    }
    const facts = id
      ? { id: percentDecoded(id), object: "model", created: 0, owned_by: "chaingrade" }
      : { capabilities: ["completion", "tools"], details: {}, model_info: {} };
    return { status: 200, contentType: "application/json", body: JSON.stringify(facts) };
  }
  if (server?.relay) return server.relay(path, body, signal);
  throw new SetupError(
    `The agent asked for ${path}, and this run has no server to pass that on to. Run it with --model.`,
  );
}
