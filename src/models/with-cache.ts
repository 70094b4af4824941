import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256, tryParseJson } from "../base/json.js";
import {
  type ChatRequest,
  type MeasuredModel,
  type MeasuredReply,
  type ModelInfo,
  measuredReplySchema,
} from "./model.js";

/**
 * Pays for each call once. A reused reply keeps its original tokens and time.
 * Each entry has its own checksum, so a torn or damaged one is only a miss.
 */
export function withCache(model: MeasuredModel, info: ModelInfo, folder: string): MeasuredModel {
  if (info.digest === undefined) return model;
  const [load, store] = [loadFrom(folder), storeIn(folder)];
  // A label from --weights stays the same if the user forgets to change it, so the server's own word counts too.
  const weights = info.digest + (info.traits ?? "");
  return {
    name: model.name,
    async chat(request, signal) {
      const key = sha256(JSON.stringify([weights, info.server, info.serverVersion, keyed(request)]));
      const cached = load(key);
      if (cached && !isUndertimed(request, cached, info)) return { ...cached, reused: true };
      const reply = await model.chat(request, signal);
      store(key, reply);
      return reply;
    },
  };
}

/**
 * The tag is part of the key, so two epochs never share a reply, even if their seeds should collide. An agent's step is
 * only a name for its call, so naming the steps loses no reply.
 */
function keyed(request: ChatRequest): ChatRequest {
  return request.options ? { ...request, tag: { ...request.tag, step: "" } } : request;
}

/** Release 0.1.0 stored only the second pass of a reply that Ollama made in two. */
function isUndertimed({ format }: ChatRequest, reply: MeasuredReply, { server }: ModelInfo): boolean {
  return server === "ollama" && Boolean(format && reply.thinking && reply.text) && !reply.partialTokens;
}

/**
 * Entries are appended to one of 256 files, by their key. Creating a file for each would be the dearest part of a call to
 * a fast server, and one file for all would need an index.
 */
const shelfOf = (folder: string, key: string): string => join(folder, `${key.slice(0, 2)}.replies`);

/** A file that cannot be read only costs calls. */
function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Release 0.1.0 kept each entry in a file that is named by its key. */
function hasSingleEntries(folder: string): boolean {
  try {
    return readdirSync(folder).some((name) => !name.includes("."));
  } catch {
    return false;
  }
}

/** An entry's checksum and its JSON stand on the two lines after its key. The last entry of a key counts. */
function loadFrom(folder: string): (key: string) => MeasuredReply | undefined {
  const hasSingles = hasSingleEntries(folder);
  return (key) => {
    const entry = textOf(shelfOf(folder, key)).split(`\n${key}\n`).slice(1).at(-1);
    const [checksum, json = ""] = (entry ?? (hasSingles ? textOf(join(folder, key)) : "")).split("\n", 2);
    return checksum && checksum === sha256(key + json)
      ? measuredReplySchema.safeParse(tryParseJson(json)).data
      : undefined;
  };
}

/** The folder is made for the first reply, and again after a write has failed. */
function storeIn(folder: string): (key: string, reply: MeasuredReply) => void {
  let isThere = false;
  return (key, { transportRetries: _ownToThatRun, ...reply }) => {
    const json = JSON.stringify(reply);
    try {
      if (!isThere) mkdirSync(folder, { recursive: true });
      appendFileSync(shelfOf(folder, key), `\n${key}\n${sha256(key + json)}\n${json}\n`);
      isThere = true;
    } catch {
      // The reply is safe in the log. A cache that cannot be written only costs time later.
      isThere = false;
    }
  };
}
