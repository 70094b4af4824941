import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { onFile, SetupError } from "../base/errors.js";
import type { FileKind } from "../base/own-files.js";
import { isReplaceable, requireReplaceable } from "../base/own-files.js";
import { readBytes } from "../base/read-bytes.js";
import { readJsonLines } from "./lines.js";
import type { LogWriter } from "./log-writer.js";
import { logWriter } from "./log-writer.js";
import { FORMAT } from "./records.js";

// The log of `serve`: one line for each start, and one for each request. Several copies may append to one file.

const count = z.int().nonnegative();
const seconds = z.number().nonnegative();

const start = z.object({
  type: z.literal("serve"),
  format: z.int(),
  chaingrade: z.string(),
  time: z.string(),
  /** A hash of the set-up, which its requests name too. */
  setup: z.string(),
  name: z.string().optional(),
  simulated: z.boolean().optional(),
  measured: z.record(z.string(), z.object({ calls: count, repaired: count, errors: count, seconds })).optional(),
});

const served = z.object({
  type: z.literal("served"),
  time: z.string(),
  setup: z.string(),
  step: z.string(),
  model: z.string().optional(),
  /** `refused` is a request that the server or the queue would not take, and `hung_up` one whose client left. */
  outcome: z.enum(["valid", "format_error", "tool_error", "infra_error", "refused", "hung_up"]),
  /** A code, and never a message, since a message may quote the reply. */
  reason: z.string().optional(),
  repaired: z.object({ by: z.string(), reason: z.string() }).optional(),
  /** The model's calls, tokens and time. */
  calls: count,
  promptTokens: count,
  outputTokens: count,
  seconds,
  /** Only under --keep-text. */
  messages: z.array(z.unknown()).optional(),
  reply: z.unknown().optional(),
});

export type ServeStart = z.output<typeof start>;
export type ServedRecord = z.output<typeof served>;

const recordOfServe = z.discriminatedUnion("type", [start, served]);

const SERVED_LOG: FileKind = {
  name: "a log of chaingrade serve",
  recognizes: (text) => /^\s*\{[^\n]*"type":\s*"served?"/.test(text),
  fix: "Choose another --out.",
};

export const isServedLog = (path: string): boolean =>
  Boolean(statSync(path, { throwIfNoEntry: false })?.size) &&
  isReplaceable(path, SERVED_LOG) &&
  statSync(path).isFile();

/** It only ever appends, and reads nothing first, so a start is as quick after a year as on the first day. */
export function servedLogWriter(path: string): LogWriter {
  requireReplaceable(path, SERVED_LOG);
  onFile("write", path, () => mkdirSync(dirname(path), { recursive: true }));
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const encoding = (size > 0 && getBOMEncoding(readBytes(path, 4))) || "utf-8";
  return logWriter(path, {
    encoding,
    unterminated: size > 0 && !readBytes(path, 2, Math.max(0, size - 2)).includes("\n"),
  });
}

/** Gives each record, and undefined for a line that is none, as one that a crash cut short. */
export function* readServedLog(path: string): Generator<ServeStart | ServedRecord | undefined> {
  for (const { value } of readJsonLines(path, '{"type":"serve').lines) {
    const { data: record } = recordOfServe.safeParse(value);
    if (record?.type === "serve" && record.format > FORMAT) {
      throw new SetupError(
        `${path} has log format ${record.format}, newer than this chaingrade reads. Upgrade chaingrade.`,
      );
    }
    yield record;
  }
}
