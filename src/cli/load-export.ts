import { Console } from "node:console";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, onFile, SetupError } from "../base/errors.js";
import { listed } from "../base/words.js";
import { callWithTimeLimit } from "../step/time-limit.js";
import { chainFault } from "../step/user-code.js";
import { warn } from "./output.js";

/** The default export of a user's file, or what it returns for these parameters if it is a function. */
export async function loadExport(kind: "chain" | "agent", path: string, param: readonly string[]): Promise<unknown> {
  if (onFile("read", path, () => statSync(path)).isDirectory()) {
    throw new SetupError(`--${kind} ${path} is a folder. Name the file, such as ${path}/${kind}.ts.`);
  }
  // Standard output is for results, so that the file's debugging cannot spoil --json.
  globalThis.console = new Console(process.stderr);
  const exported = await importDefault(path);
  if (typeof exported === "function") return withParams(path, exported, param);
  if (param.length > 0) throw new SetupError(`${path} takes no --param: its default export is not a function.`);
  return exported;
}

async function importDefault(path: string): Promise<unknown> {
  const [{ createJiti }, library] = await Promise.all([import("jiti"), import("../index.js")]);
  // The file imports this running copy of chaingrade, so it needs none installed, and `instanceof` works on its errors.
  const jiti = createJiti(fileURLToPath(import.meta.url), {
    virtualModules: { chaingrade: library },
    fsCache: false,
    sourceMaps: true,
  });
  try {
    return await callWithTimeLimit("loading it", () => jiti.import(resolve(path), { default: true }), {});
  } catch (error) {
    if (error instanceof SetupError) throw new SetupError(`${path}: ${error.message}`);
    throw new SetupError(
      `${path} could not be loaded: ${messageOf(error).split("\nRequire stack")[0]}\nFix the file, then run again.`,
    );
  }
}

// biome-ignore lint/complexity/noBannedTypes: all that is known of a user's export is that it can be called
function withParams(path: string, make: Function, pairs: readonly string[]): unknown {
  const given = new Map<string, string>();
  for (const pair of pairs) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new SetupError(`--param "${pair}": write KEY=VALUE.`);
    if ((given.get(key) ?? value) !== value) warn([`--param ${key} is given more than once. Only the last counts.`]);
    given.set(key, value);
  }
  const params = Object.fromEntries(given);
  // A misspelt parameter would silently measure the default chain.
  const read = new Set<string>();
  const watched = new Proxy(params, { get: (target, key) => read.add(String(key)) && Reflect.get(target, key) });
  let chain: unknown;
  try {
    chain = make(watched);
  } catch (error) {
    throw error instanceof SetupError ? error : chainFault(`the default export of ${path}`, error);
  }
  const unread = Object.keys(params).find((key) => !read.has(key));
  if (unread !== undefined) {
    throw new SetupError(`--param: ${path} does not use "${unread}". It uses ${listed([...read]) || "none"}.`);
  }
  return chain;
}
