// The rows of a data set that the searches in a folder have used, by their hashes. A second look at a row is no fresh test.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { readTextFile, saveFile } from "../../base/files.js";
import { tryParseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { plural } from "../../base/words.js";

const hashes = z.array(z.string());
const ledgerSchema = z.object({
  format: z.literal(1),
  /** By the set-up that they found. `asked` stands for the searches that found it, which can be run again. */
  searches: z.record(z.string(), z.object({ asked: hashes.default([]), seen: hashes, confirmed: hashes })),
});
type Searches = z.output<typeof ledgerSchema>["searches"];

const pathIn = (folder: string): string => join(folder, "optimize-used.json");

function searchesIn(folder: string): Searches {
  const path = pathIn(folder);
  if (!existsSync(path)) return {};
  const ledger = ledgerSchema.safeParse(tryParseJson(readTextFile(path, LIMITS.dataSetBytes))).data;
  if (ledger) return ledger.searches;
  throw new SetupError(
    `${path} is damaged, or newer than this chaingrade. Restore it, or choose an --out in another folder.`,
  );
}

function unused(searches: Searches, rows: readonly string[]): string[] {
  const used = new Set(Object.values(searches).flatMap(({ seen, confirmed }) => [...seen, ...confirmed]));
  return rows.filter((row) => !used.has(row));
}

const noneFresh = (searches: Searches, folder: string): SetupError =>
  new SetupError(
    `${plural(Object.keys(searches).length, "earlier search", "earlier searches")} in ${folder} used every document, so none is fresh to confirm on. Add new ones.`,
  );

/** The most of `rows` that a search could confirm on: unused ones, or those that it has reserved before. */
export function freshRows(folder: string, asked: string, rows: readonly string[]): number {
  const searches = searchesIn(folder);
  const own = Object.values(searches).filter((search) => search.asked.includes(asked));
  const most = Math.max(unused(searches, rows).length, ...own.map(({ confirmed }) => confirmed.length));
  if (most === 0) throw noneFresh(searches, folder);
  return most;
}

interface Claim {
  /** Stands for the set-up, which gets the same rows each time. */
  key: string;
  asked: string;
  docs: number;
  seen: string[];
  rest: string[];
}

export function reserveRows(folder: string, { key, asked, docs, seen, rest }: Claim): string[] {
  const searches = searchesIn(folder);
  const own = searches[key] ?? { asked: [], seen, confirmed: unused(searches, rest).slice(0, docs) };
  if (own.confirmed.length === 0) throw noneFresh(searches, folder);
  searches[key] = { ...own, asked: [...new Set([...own.asked, asked])] };
  saveFile(pathIn(folder), `${JSON.stringify({ format: 1, searches })}\n`);
  return own.confirmed;
}
