import { closeSync, openSync, readSync } from "node:fs";
import { onFile } from "./errors.js";

/** Reads up to `length` bytes of a file from `position` on, without reading the rest of it. */
export function readBytes(path: string, length: number, position = 0): Buffer {
  return onFile("read", path, () => {
    const file = openSync(path, "r");
    try {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(file, bytes, 0, length, position));
    } finally {
      closeSync(file);
    }
  });
}
