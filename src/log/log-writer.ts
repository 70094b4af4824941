import { closeSync, openSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { utf16fromString } from "@exodus/bytes/utf16.js";
import { onFile, SetupError } from "../base/errors.js";
import { asciiJson } from "../base/json.js";
import { type FileKind, requireReplaceable } from "../base/own-files.js";
import { readBytes } from "../base/read-bytes.js";

/** How every log starts, unless another program has saved it again. */
export const FIRST_BYTES = '{"type":"run"';

export const LOG_FILE: FileKind = {
  name: "a chaingrade log",
  // A crash may have torn the first line, and an editor may have reordered its keys.
  recognizes: (start) =>
    (start !== "" && `${FIRST_BYTES},"format"`.startsWith(start)) ||
    start.startsWith(`${FIRST_BYTES},"format"`) ||
    [/^\s*\{/, /"type":\s*"run"/, /"chaingrade":/].every((mark) => mark.test(start)),
};

/** What a writer must know to go on with a log. */
export interface LogEnd {
  encoding: string;
  /** The last line, if a crash left it half written. */
  torn?: string;
  /** The last line is whole, but lacks its newline. */
  unterminated: boolean;
}

export interface LogWriter {
  /** The operating system has the record when this returns, so killing this process cannot lose it. */
  write(record: object): void;
  close(): void;
}

/** Appends to the log that ends as `end` says, in its own encoding. Without `end`, it starts the file afresh. */
export function logWriter(path: string, end?: LogEnd, kind = LOG_FILE): LogWriter {
  if (!end) requireReplaceable(path, kind);
  const encoding = end?.encoding ?? "utf-8";
  const file = onFile("write", path, () => {
    if (end?.torn !== undefined) removeTornLine(path, end.torn, encoding);
    return openSync(path, end ? "a" : "w");
  });
  let missingBreak = end?.unterminated ? "\n" : "";
  let failure: unknown;
  return {
    write(record) {
      // After a failed write the last line may be torn. Another record would turn that into damage in the middle.
      if (failure) throw failure;
      const line = `${missingBreak}${asciiJson(record)}\n`;
      missingBreak = "";
      try {
        // Node writes a string faster than it makes a buffer of it.
        onFile("write", path, () => writeFileSync(file, encoding === "utf-8" ? line : encode(line, encoding)));
      } catch (error) {
        failure = error;
        throw error;
      }
    },
    close: () => closeSync(file),
  };
}

function encode(text: string, encoding: string): Uint8Array {
  if (encoding === "utf-8") return Buffer.from(text);
  return encoding === "utf-16le" ? utf16fromString(text, "uint8-le") : utf16fromString(text, "uint8-be");
}

/** How many bytes of blank lines may follow a torn one. */
const BLANK_BYTES = 1 << 16;

/** Searches backwards for a line break and the torn line's first character, since its last may be half written. */
function removeTornLine(path: string, torn: string, encoding: string): void {
  const tailLength = 3 * torn.length + BLANK_BYTES;
  const tailStart = Math.max(0, statSync(path).size - tailLength);
  const tail = readBytes(path, tailLength, tailStart);
  const opening = /^\s*\p{ASCII}?/u.exec(torn)?.[0];
  const lineBreak = Math.max(...["\n", "\r"].map((mark) => tail.lastIndexOf(encode(mark + opening, encoding))));
  if (lineBreak < 0) throw new SetupError(`${path} ends in a torn line and many blank ones. Delete them, then resume.`);
  truncateSync(path, tailStart + lineBreak + encode("\n", encoding).length);
}
