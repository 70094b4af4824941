import { readFileSync, statSync } from "node:fs";
import { decodeLoosely, decodeStrictly, encodingOf } from "./encoding.js";
import { onFile, SetupError } from "./errors.js";
import { LIMITS } from "./limits.js";
import { readBytes } from "./read-bytes.js";
import { mebibytes } from "./words.js";

const NAME_THE_ENCODING = "save it as UTF-8, or for documents name the encoding, as in --encoding windows-1252";

/** Reads a text file as people save them, with any line ending. `named` is the encoding of a file that is not UTF-8. */
export function readTextFile(path: string, mostBytes: number = LIMITS.textFileBytes, named?: string): string {
  if (sizeOf(path) > mostBytes) {
    throw new SetupError(`${path} is over the limit of ${mebibytes(mostBytes)} for such a file. Shorten it.`);
  }
  const bytes = onFile("read", path, () => readFileSync(path));
  const encoding = encodingOf(bytes, named);
  if (encoding === undefined) throw bytes.includes(0) ? notText(path) : unknownEncoding(path);
  const text = decodeStrictly(bytes, encoding);
  if (text?.includes("\0")) throw notText(path);
  if (text !== undefined) return normalized(text);

  const loose = normalized(decodeLoosely(bytes, encoding));
  const line = loose.slice(0, loose.indexOf("\ufffd")).split("\n").length;
  throw new SetupError(
    `${path}, line ${line}: it holds bytes that are not valid ${encoding.toUpperCase()}. Type that line again. If the whole file has another encoding, ${NAME_THE_ENCODING}.`,
  );
}

/** The text of a file's first bytes, whose last character may be cut in two. Undefined if the file has no more than that. */
export function readStartOfLongFile(path: string, length: number, named?: string): string | undefined {
  if (sizeOf(path) <= length) return undefined;
  const bytes = readBytes(path, length);
  const encoding = encodingOf(bytes, named);
  return encoding && normalized(decodeLoosely(bytes, encoding));
}

const unknownEncoding = (path: string): SetupError =>
  new SetupError(
    `${path} is not UTF-8, and its bytes do not tell which encoding it has. To read it, ${NAME_THE_ENCODING}.`,
  );

const notText = (path: string): SetupError =>
  new SetupError(`${path} is not a text file. Save its text as plain UTF-8.`);

const sizeOf = (path: string): number => onFile("read", path, () => statSync(path).size);

const normalized = (text: string): string => text.replace(/\r{1,2}\n|\r/g, "\n").normalize("NFC");
