import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { utf16fromString } from "@exodus/bytes/utf16.js";
import { onFile, SetupError } from "../base/errors.js";
import { asciiJson } from "../base/json.js";
import { type FileKind, requireReplaceable } from "../base/own-files.js";
import { FIRST_BYTES } from "./lines.js";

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
  /** A last line that a crash tore. */
  torn?: string;
  /** The last line is whole, but lacks its newline. */
  unterminated: boolean;
}

/** Room for blank lines after a torn one. */
const BLANK_BYTES = 1 << 16;

export interface LogWriter {
  /** The record is with the operating system when this returns, so no end of this process can lose it. */
  write(record: object): void;
  close(): void;
}

/** Appends to the log that ends as `end` says, in its own encoding. Without `end`, starts the file afresh. */
export function logWriter(path: string, end?: LogEnd, kind = LOG_FILE): LogWriter {
  if (!end) requireReplaceable(path, kind);
  const file = onFile("write", path, () => {
    if (end?.torn !== undefined) cutOff(path, end.torn, end.encoding);
    return openSync(path, end ? "a" : "w");
  });
  let lead = end?.unterminated ? "\n" : "";
  let failure: unknown;
  return {
    write(record) {
      // After a failed write the last line may be torn. Another record would turn that into damage in the middle.
      if (failure) throw failure;
      const line = `${lead}${asciiJson(record)}\n`;
      const encoding = end?.encoding ?? "utf-8";
      lead = "";
      try {
        onFile("write", path, () => {
          // Nearly always the text goes out whole, and no buffer has to be made for it.
          let written = encoding === "utf-8" ? writeSync(file, line) : 0;
          if (written === line.length) return;
          for (const bytes = encode(line, encoding); written < bytes.length; )
            written += writeSync(file, bytes, written);
        });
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

/** Finds the torn line from the file's end, by a line break and its first character. Its last may be half written. */
function cutOff(path: string, torn: string, encoding: string): void {
  const file = openSync(path, "r+");
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.alloc(Math.min(size, 3 * torn.length + BLANK_BYTES));
    readSync(file, tail, 0, tail.length, size - tail.length);
    const opening = /^\s*\p{ASCII}?/u.exec(torn)?.[0];
    const lineBreak = Math.max(...["\n", "\r"].map((mark) => tail.lastIndexOf(encode(mark + opening, encoding))));
    if (lineBreak < 0)
      throw new SetupError(`${path} ends in a torn line and many blank ones. Delete them, then resume.`);
    ftruncateSync(file, size - tail.length + lineBreak + encode("\n", encoding).length);
  } finally {
    closeSync(file);
  }
}
