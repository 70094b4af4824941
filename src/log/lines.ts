import { closeSync, openSync, readSync } from "node:fs";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { onFile, SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";

export interface Line {
  number: number;
  text: string;
  encoding: string;
  terminated: boolean;
}

/** How every log starts, until another program saves it again. */
export const FIRST_BYTES = '{"type":"run"';

const BLOCK_BYTES = 1 << 20;

/** A carriage return at the end waits for the line feed that may follow it. Most logs have none, and split faster. */
const splitLines = (text: string): string[] => text.split(text.includes("\r") ? /\r\n|\n|\r(?!$)/ : "\n");

/** A file's lines, a block at a time. */
export function* linesOf(path: string): Generator<Line> {
  const file = onFile("read", path, () => openSync(path, "r"));
  try {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    const read = (): Buffer =>
      block.subarray(
        0,
        onFile("read", path, () => readSync(file, block)),
      );
    let bytes = read();
    // A log is written as ASCII, so there is nothing to detect. A program that saves it again as UTF-16 adds a BOM.
    const decoder = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8");
    const { encoding } = decoder;
    let [number, pending] = [1, ""];
    for (; bytes.length > 0; bytes = read()) {
      const piece = decoder.decode(bytes, { stream: true });
      // A long line is searched for its end only once, however many blocks it fills.
      const lines = /[\r\n]/.test(piece) ? splitLines(pending + piece) : [pending + piece];
      pending = lines.pop() ?? "";
      for (const text of lines) yield { number: number++, text, encoding, terminated: true };
      if (pending.length > LIMITS.logLineBytes) {
        const limit = `${LIMITS.logLineBytes / 2 ** 20} MiB`;
        throw new SetupError(
          `${path}, line ${number}: longer than the limit of ${limit}. Check that this is a chaingrade log.`,
        );
      }
    }
    const text = pending + decoder.decode();
    if (text !== "") yield { number, text, encoding, terminated: text.endsWith("\r") };
  } finally {
    closeSync(file);
  }
}
