import { createRequire } from "node:module";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

/** It takes 65 MB, so only a command that reads a user's file loads it. */
const detector = (): typeof import("jschardet") => createRequire(import.meta.url)("jschardet");

export const UNICODE = ["utf-8", "utf-16-le", "utf-16-be"];
const AS_PEOPLE_SAVE = ["ascii", ...UNICODE, "windows-1252"];

// The detector also knows file signatures, and would take a text that starts with "BMW" for a bitmap.
const MARGIN = Buffer.from("\n\n");

/** The encoding that the bytes declare, or else that the detector finds. The decoder's own default is UTF-8. */
export function encodingOf(bytes: Uint8Array, includeEncodings = AS_PEOPLE_SAVE): string | undefined {
  const padded = Buffer.concat([MARGIN, bytes, MARGIN]);
  const options = { includeEncodings, maxBytes: padded.length, noMatchEncoding: "utf-8" };
  return getBOMEncoding(bytes) ?? detector().chardet.detect(padded, options).encoding?.replace("16-", "16");
}

/** Undefined if the bytes are not valid in their encoding. Node 20's own decoder reads Windows-1252 as Latin-1. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const decoder = new TextDecoder(encodingOf(bytes), { fatal: true });
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}
