import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { isRecord, nestsDeeperThan, pathText } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { readJsonLines } from "./lines.js";
import { FIRST_BYTES, type LogEnd } from "./log-writer.js";
import { FORMAT, type LogRecord, recordSchema } from "./records.js";

/** A record that is well formed, but cannot follow the records before it. */
export class MisplacedRecord extends Error {}

/** A compiled schema checks records faster, but compiling takes some 50 ms, which only a long log repays. */
const COMPILED_FROM_LINE = 5000;

const NOT_A_LOG =
  "this is not a chaingrade log, which starts with a run record. Name the .jsonl file that a run wrote.";
const REPAIR =
  "Restore the log from a copy, or delete this line and all after it: the same command then resumes from there.";

/**
 * Hands each record of a log to `take`, and yields after each so that the caller can do async work in between.
 * A torn last line is skipped, and any other damage is refused.
 */
export function* readRecords(path: string, take: (record: LogRecord) => void): Generator<void, LogEnd> {
  const { lines, end } = readJsonLines(path, FIRST_BYTES);
  let schema = recordSchema;
  let isFirst = true;
  for (const { number, text, value } of lines) {
    const refuse = (cause: string): SetupError => new SetupError(`${path}, line ${number}: ${cause}`);
    if (value === undefined) {
      throw refuse(isFirst && !text.includes(FIRST_BYTES) ? NOT_A_LOG : `damaged: it is not valid JSON. ${REPAIR}`);
    }
    if (isFirst) {
      if (!isRecord(value) || value.type !== "run" || typeof value.format !== "number") throw refuse(NOT_A_LOG);
      if (value.format > FORMAT) {
        throw refuse(
          `the log has format ${value.format}, newer than format ${FORMAT} of this chaingrade. Upgrade chaingrade.`,
        );
      }
    }
    if (number === COMPILED_FROM_LINE) schema = z.compile(recordSchema);
    const { data, error } = schema.safeParse(value);
    if (!data)
      throw refuse(`damaged: ${pathText(error.issues[0]?.path ?? [])}: ${error.issues[0]?.message}. ${REPAIR}`);
    if (nestsDeeperThan(data, 2 * LIMITS.replyNesting)) throw refuse(`damaged: it nests too deeply. ${REPAIR}`);
    try {
      take(data);
    } catch (fault) {
      throw fault instanceof MisplacedRecord ? refuse(`${fault.message}. ${REPAIR}`) : fault;
    }
    isFirst = false;
    yield;
  }
  return end;
}
