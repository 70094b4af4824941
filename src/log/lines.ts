// Reads the JSON Lines files that chaingrade appends to: logs, and the answers of `apply`.

import { closeSync, openSync, readSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { onFile, SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { mebibytes } from "../base/words.js";
import type { LogEnd } from "./log-writer.js";

interface TextLine {
  number: number;
  text: string;
  /** A line break follows it. */
  terminated: boolean;
}

interface JsonLine extends TextLine {
  /** Undefined if the line is not valid JSON. */
  value: unknown;
}

const BLOCK_BYTES = 1 << 20;

/** A carriage return at the end waits for the line feed that may follow it. Most logs have none, and split faster. */
const splitLines = (text: string): string[] => text.split(text.includes("\r") ? /\r\n|\n|\r(?!$)/ : "\n");

/**
 * Parses a file's lines one by one. It skips blank lines, and a last line that a crash left half written ("torn").
 * `end` is filled in as the lines are read. `firstBytes` is how a file of this kind starts.
 */
export function readJsonLines(path: string, firstBytes: string): { lines: Generator<JsonLine>; end: LogEnd } {
  const end: LogEnd = { encoding: "utf-8", unterminated: false };
  function* parse(): Generator<JsonLine> {
    let opening = firstBytes;
    // A line that is not JSON is held back, because only the last line of the file can be torn.
    let invalid: JsonLine | undefined;
    for (const { number, text, terminated } of textLines(path, end)) {
      if (text.trim() === "") continue;
      if (invalid) yield invalid;
      const line = { number, text, terminated, value: tryParseJson(text.trim()) };
      invalid = line.value === undefined ? line : undefined;
      if (invalid) continue;
      opening = "{";
      end.unterminated = !terminated;
      yield line;
    }
    if (invalid && isTorn(invalid, opening)) end.torn = invalid.text;
    else if (invalid) yield invalid;
  }
  return { lines: parse(), end };
}

/** A resume deletes a torn line, so a line counts as torn only if chaingrade could have been writing it. */
function isTorn({ text, terminated }: TextLine, opening: string): boolean {
  // A power cut can leave zero bytes in place of the data, and half a character at the end.
  const written = text.replace(/\0|\ufffd\0*$/g, "").trim();
  const wasFinished = (terminated && /},?$/.test(written)) || /}{"\w+":/.test(written);
  return !wasFinished && (written.startsWith(opening) || opening.startsWith(written));
}

/** Reads a block at a time, so that a large log need not fit in memory. It notes the file's encoding in `end`. */
function* textLines(path: string, end: LogEnd): Generator<TextLine> {
  const file = onFile("read", path, () => openSync(path, "r"));
  try {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    const readBlock = (): Buffer => onFile("read", path, () => block.subarray(0, readSync(file, block)));
    let bytes = readBlock();
    // chaingrade writes ASCII, so there is nothing to detect. A program that saves it again as UTF-16 adds a BOM.
    end.encoding = getBOMEncoding(bytes) ?? "utf-8";
    const decoder = new TextDecoder(end.encoding);
    let [number, pending] = [1, ""];
    for (; bytes.length > 0; bytes = readBlock()) {
      const piece = decoder.decode(bytes, { stream: true });
      // A long line is searched for its end only once, however many blocks it fills.
      const lines = /[\r\n]/.test(piece) ? splitLines(pending + piece) : [pending + piece];
      pending = lines.pop() ?? "";
      for (const text of lines) yield { number: number++, text, terminated: true };
      if (pending.length > LIMITS.logLineBytes) {
        throw new SetupError(
          `${path}, line ${number}: longer than the limit of ${mebibytes(LIMITS.logLineBytes)}. Check that this is a chaingrade log.`,
        );
      }
    }
    const text = pending + decoder.decode();
    yield { number, text, terminated: text.endsWith("\r") };
  } finally {
    closeSync(file);
  }
}
