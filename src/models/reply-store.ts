// The cache's files. Replies are appended to 256 shards, chosen by the start of their keys, because creating a file for
// each reply would be the slowest part of a call to a fast server. An entry is three lines: key, checksum and JSON.
import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { sha256, tryParseJson } from "../base/json.js";
import { readBytes } from "../base/read-bytes.js";
import { type MeasuredReply, measuredReplySchema } from "./model.js";

interface Shard {
  path: string;
  /** How many bytes of the file have been indexed. */
  size: number;
  /** Where the newest entry of each key lies in the file, by its `indexKey`. */
  entries: Map<number, { start: number; length: number }>;
}

/** It looks ahead for the checksum and the JSON, so that a torn entry cannot swallow the one after it. */
const ENTRY = /\n([\da-f]{64})\n(?=([\da-f]{64}\n\{.*))/g;

/** A number takes far less memory than the key's text. The checksum covers the whole key, so a collision is a miss. */
const indexKey = (key: string): number => Number.parseInt(key.slice(0, 13), 16);

/** Neither method throws: the log holds every reply, so a cache that is damaged or cannot be written only costs calls. */
export function replyStore(folder: string) {
  const shards = new Map<string, Shard>();
  function shardOf(key: string): Shard {
    const name = key.slice(0, 2);
    const shard = shards.get(name) ?? { path: join(folder, `${name}.replies`), size: 0, entries: new Map() };
    shards.set(name, shard);
    indexNewEntries(shard);
    return shard;
  }

  return {
    get(key: string): MeasuredReply | undefined {
      try {
        const { path, entries } = shardOf(key);
        const entry = entries.get(indexKey(key));
        if (!entry) return undefined;
        const [, , checksum, json = ""] = readBytes(path, entry.length, entry.start).toString().split("\n");
        return checksum === sha256(key + json) ? measuredReplySchema.parse(tryParseJson(json)) : undefined;
      } catch {
        return undefined;
      }
    },
    set(key: string, reply: MeasuredReply): void {
      const json = JSON.stringify(reply);
      const text = `\n${key}\n${sha256(key + json)}\n${json}\n`;
      try {
        const shard = shardOf(key);
        if (shard.size === 0) mkdirSync(folder, { recursive: true });
        appendFileSync(shard.path, text);
        const length = Buffer.byteLength(text);
        shard.entries.set(indexKey(key), { start: shard.size, length });
        shard.size += length;
      } catch {
        // The reply is simply not cached.
      }
    },
  };
}

/** Reads what the index has not seen yet: the whole file at first, and later only what other writers have appended. */
function indexNewEntries(shard: Shard): void {
  const size = statSync(shard.path, { throwIfNoEntry: false })?.size ?? 0;
  if (size === shard.size) return;
  // A file that has shrunk was deleted and begun again.
  const from = size < shard.size ? 0 : shard.size;
  // In Latin-1 each byte is one character, so a match's index is its offset in the file.
  const added = size === 0 ? "" : readBytes(shard.path, size - from, from).toString("latin1");
  for (const { 0: head, 1: key = "", 2: rest = "", index } of added.matchAll(ENTRY)) {
    shard.entries.set(indexKey(key), { start: from + index, length: head.length + rest.length });
  }
  shard.size = size;
}
