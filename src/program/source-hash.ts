import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fingerprint } from "../base/json.js";
import type { Documented } from "../documents/definition.js";

/** The file that a chain or an agent was loaded from, and its parameters. */
export interface Origin {
  path?: string;
  param?: readonly string[];
}

export const flagsFor = (flag: string, { path, param = [] }: Origin): string[] =>
  path === undefined ? [] : [flag, path, ...param.flatMap((pair) => ["--param", pair])];

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}(?:\/[^"'\n]*)?)["']/g;
const ENDINGS = ["", ".ts", ".mts", ".js", ".mjs", ".cjs", ".json", "/index.ts", "/index.js"];

/** TypeScript lets "./rates.js" stand for rates.ts. */
function filesAt(stem: string): string[] {
  const guesses = [stem.replace(/js$/, "ts"), ...ENDINGS.map((ending) => stem + ending)];
  return guesses.filter((path) => existsSync(path) && statSync(path).isFile());
}

/** A hash of a definition's version, its parameters, its file and `others`, and every file of the user's that those import. */
export function sourceHash(
  definition: Documented["definition"],
  { path, param = [] }: Origin,
  others: readonly string[] = [],
): string {
  const files = new Set([...(path === undefined ? [] : [resolve(path)]), ...others.flatMap(filesAt)]);
  const texts: string[] = [];
  // The set grows while it is walked, so this follows imports of imports.
  for (const file of files) {
    const text = readFileSync(file, "utf8").replaceAll("\r", "");
    texts.push(text);
    for (const [, relative = ""] of text.matchAll(RELATIVE_IMPORT)) {
      for (const imported of filesAt(join(dirname(file), relative))) files.add(imported);
    }
  }
  return fingerprint([definition.name, definition.version ?? "1", param.toSorted(), texts]);
}
