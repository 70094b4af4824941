import { SetupError } from "../base/errors.js";
import { isRecord, nestsDeeperThan, pathText, tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { FIRST_BYTES, type Line, linesOf } from "./lines.js";
import type { LogEnd } from "./log-writer.js";
import { FORMAT, type LogRecord, recordSchema } from "./records.js";

/** A record that is well formed, but cannot stand where it does. */
export class MisplacedRecord extends Error {}

const REPAIR =
  "Restore the log from a copy, or delete this line and all after it: the same command then resumes from there.";

/** Streams a log's records, and yields after each. A last line that a crash tore is passed over; any other damage is refused. */
export function* readRecords(path: string, take: (record: LogRecord) => void): Generator<void, LogEnd> {
  const end: LogEnd = { encoding: "utf-8", unterminated: false };
  let isFirst = true;
  let broken: Line | undefined;
  const refuse = (line: Line, cause: string): SetupError => new SetupError(`${path}, line ${line.number}: ${cause}`);
  const notALog = (line: Line): SetupError =>
    refuse(
      line,
      "this is not a chaingrade log, which starts with a run record. Name the .jsonl file that a run wrote.",
    );

  for (const line of linesOf(path)) {
    end.encoding = line.encoding;
    const text = line.text.trim();
    if (text === "") continue;
    if (broken) {
      throw isFirst && !broken.text.includes(FIRST_BYTES)
        ? notALog(broken)
        : refuse(broken, `damaged: it is not valid JSON. ${REPAIR}`);
    }
    const value = tryParseJson(text);
    if (value === undefined) {
      broken = line;
      continue;
    }
    if (isFirst) {
      if (!isRecord(value) || value.type !== "run" || typeof value.format !== "number") throw notALog(line);
      if (value.format > FORMAT) {
        throw refuse(
          line,
          `the log has format ${value.format}, newer than format ${FORMAT} of this chaingrade. Upgrade chaingrade.`,
        );
      }
    }
    const { data, error } = recordSchema.safeParse(value);
    if (!data) {
      throw refuse(line, `damaged: ${pathText(error.issues[0]?.path ?? [])}: ${error.issues[0]?.message}. ${REPAIR}`);
    }
    if (nestsDeeperThan(data, 2 * LIMITS.replyNesting)) throw refuse(line, `damaged: it nests too deeply. ${REPAIR}`);
    try {
      take(data);
    } catch (fault) {
      throw fault instanceof MisplacedRecord ? refuse(line, `${fault.message}. ${REPAIR}`) : fault;
    }
    isFirst = false;
    end.unterminated = !line.terminated;
    yield;
  }

  if (!broken) return end;
  // Only what chaingrade could have been writing counts as torn, because a resume cuts it off.
  // A power cut can leave zero bytes where the data should be.
  const text = broken.text
    .replaceAll("\0", "")
    .replace(/\ufffd$/, "")
    .trim();
  if (isFirst && !(FIRST_BYTES.startsWith(text) || text.startsWith(FIRST_BYTES))) throw notALog(broken);
  const hasItsEnd = (broken.terminated && /},?$/.test(text)) || text.includes('}{"type":');
  if (hasItsEnd || (text !== "" && !text.startsWith("{"))) {
    throw refuse(broken, `damaged: it is not valid JSON. ${REPAIR}`);
  }
  return { ...end, torn: broken.text };
}
