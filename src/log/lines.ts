import { closeSync, openSync, readSync } from "node:fs";
import { onFile, SetupError } from "../base/errors.js";
import { type Encoding, sniffEncoding } from "../base/files.js";
import { LIMITS } from "../base/limits.js";

export interface Line {
  number: number;
  text: string;
  /** The offset of its first byte. */
  offset: number;
  encoding: Encoding;
  terminated: boolean;
}

const BLOCK_BYTES = 1 << 20;

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  const bytes = Buffer.from(text, "utf16le");
  return encoding === "utf-16le" ? bytes : bytes.swap16();
}

/** A file's lines, a block at a time. It splits bytes, not text, so that a torn line can be cut off exactly. */
export function* linesOf(path: string): Generator<Line> {
  const file = onFile("read", path, () => openSync(path, "r"));
  try {
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    let pending = Buffer.alloc(0);
    let encoding: Encoding | undefined;
    let [number, offset, followsReturn] = [1, 0, false];
    for (;;) {
      const size = onFile("read", path, () => readSync(file, block));
      if (size === 0) break;
      pending = Buffer.concat([pending, block.subarray(0, size)]);
      encoding ??= sniffEncoding(pending);
      const decoder = new TextDecoder(encoding);
      let start = 0;
      for (const { at, width, isReturn } of breaksIn(pending, encoding)) {
        const isHalfOfCrLf = followsReturn && !isReturn && at === start;
        if (!isHalfOfCrLf) {
          yield {
            number: number++,
            text: decoder.decode(pending.subarray(start, at)),
            offset,
            encoding,
            terminated: true,
          };
        }
        followsReturn = isReturn;
        offset += at + width - start;
        start = at + width;
      }
      pending = pending.subarray(start);
      if (pending.length > LIMITS.logLineBytes) {
        const limit = `${LIMITS.logLineBytes / 2 ** 20} MiB`;
        throw new SetupError(
          `${path}, line ${number}: longer than the limit of ${limit}. Check that this is a chaingrade log.`,
        );
      }
    }
    if (encoding && pending.length > 0) {
      yield { number, text: new TextDecoder(encoding).decode(pending), offset, encoding, terminated: false };
    }
  } finally {
    closeSync(file);
  }
}

/** Each line feed and carriage return, in order. */
function breaksIn(bytes: Buffer, encoding: Encoding): { at: number; width: number; isReturn: boolean }[] {
  const breaks = [];
  for (const character of ["\n", "\r"]) {
    const mark = encode(character, encoding);
    for (let at = bytes.indexOf(mark); at !== -1; at = bytes.indexOf(mark, at + 1)) {
      // In UTF-16 these bytes can also be the halves of two other characters.
      if (at % mark.length === 0) breaks.push({ at, width: mark.length, isReturn: character === "\r" });
    }
  }
  return breaks.sort((a, b) => a.at - b.at);
}
