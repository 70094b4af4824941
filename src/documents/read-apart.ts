// Workbooks and PDFs are compressed, and a damaged one can make its reader loop or fill the memory. So each is read in a
// process of its own, within stated limits.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { mebibytes } from "../base/words.js";

/** Runs in that process, from its source text, so it can use nothing around it. */
type Reader<Library, Result> = (library: Library, bytes: Buffer) => Promise<Result>;

export type ReadApart<Result> = { value: Result; why?: undefined } | { why: string; isTooLarge: boolean };

const BATCH = 32;
/** Libraries may print warnings, so the results have a pipe of their own. */
const RESULTS = 3;

const scriptFor = (reader: string): string => `
const [library, ...paths] = process.argv.slice(1);
const { readFileSync, writeFileSync } = require("node:fs");
const watch = 'setInterval(() => process.memoryUsage.rss() > ${LIMITS.readerMemoryBytes} && process.kill(process.pid, "SIGKILL"), 20)';
new (require("node:worker_threads").Worker)(watch, { eval: true }).unref();
(async () => {
  for (const path of paths) {
    const result = await (${reader})(require(library), readFileSync(path)).then((value) => ({ value }), (error) => ({ why: String(error?.message), isTooLarge: false }));
    writeFileSync(${RESULTS}, JSON.stringify(result) + "\\n");
  }
  process.exit();
})();`;

const PAST_LIMITS = `it takes more than ${LIMITS.readerSeconds} seconds or ${mebibytes(LIMITS.readerMemoryBytes)} to read`;

/** One result for each path. A process that ends early costs only the file that it was reading. */
export function readApart<Library, Result>(
  name: string,
  reader: Reader<Library, Result>,
  paths: readonly string[],
): ReadApart<Result>[] {
  const library = paths.length > 0 ? createRequire(import.meta.url).resolve(name) : "";
  const results: ReadApart<Result>[] = [];
  while (results.length < paths.length) {
    const batch = paths.slice(results.length, results.length + BATCH).map((path) => resolve(path));
    const { output, signal } = spawnSync(process.execPath, ["-e", scriptFor(String(reader)), library, ...batch], {
      stdio: ["ignore", "ignore", "ignore", "pipe"],
      timeout: LIMITS.readerSeconds * 1000,
      killSignal: "SIGKILL",
      maxBuffer: LIMITS.dataSetBytes,
    });
    const lines = String(output?.[RESULTS] ?? "")
      .split("\n")
      .slice(0, -1);
    // Ctrl-C reaches that process too, and must not pass for a damaged file.
    if (signal === "SIGINT") throw new SetupError(`The reading of ${batch[lines.length]} was interrupted.`);
    results.push(...lines.map((line) => JSON.parse(line)));
    if (lines.length === 0)
      results.push(signal ? { why: PAST_LIMITS, isTooLarge: true } : { why: "its reader failed", isTooLarge: false });
  }
  return results;
}
