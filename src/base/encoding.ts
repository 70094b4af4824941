// Finds a file's encoding. Unicode is recognised by its BOM or by being valid UTF-8, and anything else by a detector.
import { isAscii, isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";

/** It takes 65 MB, so it is loaded only for a file that is not UTF-8. */
const detector = (): typeof import("jschardet") => createRequire(import.meta.url)("jschardet");

/** Names that the detector and Python use, and the Encoding Standard does not. */
const STANDARD_NAMES = new Map([
  ["macroman", "macintosh"],
  ["maccyrillic", "x-mac-cyrillic"],
  ["cp874", "windows-874"],
  ["cp932", "shift_jis"],
  ["cp936", "gbk"],
  ["cp949", "euc-kr"],
  ["cp950", "big5"],
  ["utf16le", "utf-16le"],
  ["utf16be", "utf-16be"],
]);

/** The Encoding Standard's name for an encoding. Undefined if there is no decoder for it. */
export function standardName(label: string): string | undefined {
  const name = STANDARD_NAMES.get(label.toLowerCase().replace(/[-_ ]/g, "")) ?? normalizeEncoding(label);
  return name === null || name === "replacement" ? undefined : name;
}

/** Bytes that are not valid in the encoding become U+FFFD. Node 20's own decoder reads Windows-1252 as Latin-1. */
export const decodeLoosely = (bytes: Uint8Array, encoding: string): string => new TextDecoder(encoding).decode(bytes);

/** Undefined if the bytes are not valid in the encoding. */
export function decodeStrictly(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/**
 * Undefined if the encoding cannot be told. The one that the user has `named` applies only to bytes that are not
 * plainly Unicode, so that one folder can hold files of both kinds.
 */
export function encodingOf(bytes: Uint8Array, named?: string): string | undefined {
  const marked = getBOMEncoding(bytes);
  if (marked) return marked;
  // UTF-16 can be valid UTF-8 as well, and then its zero bytes give it away.
  const hasZeros = bytes.includes(0);
  if (!hasZeros && isUtf8(bytes)) return "utf-8";
  if (named !== undefined) return standardName(named);
  return !hasZeros && isMostlyUtf8(bytes) ? "utf-8" : detect(sampleOf(bytes));
}

const BLOCK_BYTES = 4096;
const SAMPLE_BYTES = 50 * BLOCK_BYTES;

/** ASCII says nothing of an encoding, so the sample starts with the first block that holds something else. */
function sampleOf(bytes: Uint8Array): Uint8Array {
  let start = 0;
  while (start < bytes.length && isAscii(bytes.subarray(start, start + BLOCK_BYTES))) start += BLOCK_BYTES;
  return start < bytes.length ? bytes.subarray(start, start + SAMPLE_BYTES) : bytes.subarray(0, SAMPLE_BYTES);
}

/** A stray byte makes the detector rule UTF-8 out, and whatever it then chooses garbles the whole file. */
function isMostlyUtf8(bytes: Uint8Array): boolean {
  let [valid, invalid] = [0, 0];
  for (const character of decodeLoosely(bytes, "utf-8")) {
    if (character === "\ufffd") invalid++;
    else if (character > "\u007f") valid++;
  }
  return valid >= invalid;
}

/** The ISO encodings accept any byte, but decode some as control characters that no real text holds. */
const CONTROL_CHARACTER = /[\u0080-\u009f]/;
/** An accented capital inside a word, as in "CafŽ", is the mark of a wrong encoding. */
const MISPLACED_CAPITAL = /[a-z]{2}[À-ÖØ-ÞŠŽŒŸ]/;
/** A guess that scores this share of the best one is about as likely. */
const CLOSE_SHARE = 0.85;

/**
 * The detector always gives a best guess, and its confidence does not tell the right guesses from the wrong ones. A
 * garbled text would go unnoticed, so a guess that shows signs of being wrong is not taken.
 */
function detect(bytes: Uint8Array): string | undefined {
  const guesses = detector().chardet.detectAll(bytes, { preferSuperset: true, ignoreThreshold: true });
  const readings = guesses.flatMap((guess) => {
    const encoding = standardName(guess.encoding ?? "");
    const text = encoding && decodeLoosely(bytes, encoding);
    return text && !CONTROL_CHARACTER.test(text) ? { ...guess, encoding, text } : [];
  });
  const [best] = readings;
  if (!best || MISPLACED_CAPITAL.test(best.text)) return undefined;
  // With few accents to go by, the detector can mistake the language, and would then read £ as Ł.
  const western = readings.find(({ encoding }) => encoding === "windows-1252");
  const isClose = western && western.confidence >= CLOSE_SHARE * best.confidence;
  return isClose && western.language !== best.language && western.text !== best.text ? undefined : best.encoding;
}
