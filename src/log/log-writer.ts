import { closeSync, openSync, truncateSync, writeSync } from "node:fs";
import { onFile } from "../base/errors.js";
import { encode } from "./lines.js";
import type { LogEnd } from "./read-records.js";
import type { LogRecord } from "./records.js";

export interface LogWriter {
  /** The record is with the operating system when this returns, so no end of this process can lose it. */
  write(record: LogRecord): void;
  close(): void;
}

/** Appends to the log that ends as `end` says, in its own encoding. Without `end`, starts the file afresh. */
export function logWriter(path: string, end?: LogEnd): LogWriter {
  const file = onFile("write", path, () => {
    if (end?.tornAt !== undefined) truncateSync(path, end.tornAt);
    return openSync(path, end ? "a" : "w");
  });
  let lead = end?.unterminated ? "\n" : "";
  let failure: unknown;
  return {
    write(record) {
      // After a failed write the last line may be torn. Another record would turn that into damage in the middle.
      if (failure) throw failure;
      const bytes = encode(`${lead}${asciiJson(record)}\n`, end?.encoding ?? "utf-8");
      lead = "";
      try {
        onFile("write", path, () => {
          for (let written = 0; written < bytes.length; ) written += writeSync(file, bytes, written);
        });
      } catch (error) {
        failure = error;
        throw error;
      }
    },
    close: () => closeSync(file),
  };
}

/** Pure ASCII survives any code page, and cannot drive a terminal that shows it. */
function asciiJson(record: LogRecord): string {
  const json = JSON.stringify(record);
  // Most lines need nothing done, which this tells several times faster than the search below.
  if (Buffer.byteLength(json) === json.length && !json.includes("\u007f")) return json;
  return json.replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
