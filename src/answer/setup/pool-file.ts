import { basename } from "node:path";
import { SetupError } from "../../base/errors.js";
import { readTextFile } from "../../base/files.js";
import { asciiJson, textHash, tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import type { FileKind } from "../../base/own-files.js";
import { saveOwnFile } from "../../base/own-files.js";
import type { Example } from "../mitigation.js";
import { poolExample } from "./setup.js";

// A pool on disk: JSON Lines beside its set-up, with one example a line.

/** The file's name holds a hash of its content, so a file of that name can hold nothing else of value. */
const poolFile = (content: string): FileKind => ({
  name: "this very pool",
  recognizes: (_start, path) => readTextFile(path, LIMITS.dataSetBytes) === content,
  fix: "Move it.",
});

/** Returns the file's name. */
export function writePool(stem: string, pool: readonly Example[]): string {
  const content = pool.map(({ data, turns, answer, mark }) => `${asciiJson({ data, turns, answer, mark })}\n`).join("");
  const path = `${stem}.pool-${textHash(content).slice(0, 8)}.jsonl`;
  saveOwnFile(path, content, poolFile(content));
  return basename(path);
}

export function readPool(path: string): Example[] {
  return readTextFile(path, LIMITS.dataSetBytes)
    .split("\n")
    .flatMap((line, index) => {
      if (line.trim() === "") return [];
      const { data: example } = poolExample.safeParse(tryParseJson(line));
      if (example?.answer !== undefined) return example;
      throw new SetupError(
        `${path}, line ${index + 1}: an example must be JSON with data and answer. Restore the file, or delete that line.`,
      );
    });
}
