import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { decodeText } from "./encoding.js";
import { onFile, SetupError } from "./errors.js";
import { LIMITS } from "./limits.js";

/** Reads a text file as people save them: UTF-8, UTF-16 or Windows-1252, with or without a BOM, any line ending. */
export function readTextFile(path: string, mostBytes: number = LIMITS.textFileBytes): string {
  const bytes = onFile("read", path, () => {
    if (statSync(path).size > mostBytes) {
      throw new SetupError(`${path} is over the limit of ${mostBytes / 2 ** 20} MiB for such a file. Shorten it.`);
    }
    return readFileSync(path);
  });
  const text = decodeText(bytes);
  if (text === undefined || text.includes("\0")) {
    throw new SetupError(
      `${path} is not a text file, or holds bytes that its encoding cannot. Save it again as plain UTF-8 text.`,
    );
  }
  return text.replace(/\r{1,2}\n|\r/g, "\n").normalize("NFC");
}

/** Writes a file, and makes its folder first. */
export function saveFile(path: string, content: string | Uint8Array): void {
  onFile("write", path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  });
}
