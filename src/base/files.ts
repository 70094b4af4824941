import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { onFile, SetupError } from "./errors.js";
import { LIMITS } from "./limits.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Goes by the byte order mark, or else by where the first character has its zero byte. */
export function sniffEncoding(start: Uint8Array): Encoding {
  const [first, second] = start;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

// Bytes 0x80 to 0x9f. Several Node versions decode "windows-1252" as Latin-1, which loses the euro sign.
const WINDOWS_1252 = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";

function decode(bytes: Buffer): string {
  const encoding = sniffEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: encoding === "utf-8" }).decode(bytes);
  } catch {
    return bytes
      .toString("latin1")
      .replace(/[\u0080-\u009f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80));
  }
}

/** Reads a text file as people save them: UTF-8, UTF-16 or Windows-1252, with or without a BOM, any line ending. */
export function readTextFile(path: string): string {
  const bytes = onFile("read", path, () => {
    if (statSync(path).size > LIMITS.textFileBytes) {
      throw new SetupError(
        `${path} is over the limit of ${LIMITS.textFileBytes / 2 ** 20} MiB for a text file. Shorten it.`,
      );
    }
    return readFileSync(path);
  });
  const text = decode(bytes);
  if (text.includes("\0")) throw new SetupError(`${path} is not a text file. Save it as plain UTF-8 text.`);
  return text.replace(/\r{1,2}\n|\r/g, "\n").normalize("NFC");
}

/** Writes a file, and makes its folder first. */
export function saveFile(path: string, content: string | Uint8Array): void {
  onFile("write", path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  });
}
