import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Agent } from "../agent/define-agent.js";
import { SetupError } from "../base/errors.js";
import { fingerprint, isRecord } from "../base/json.js";
import { loadExport } from "./load-export.js";

const HOST = new URL("./agent-host.js", import.meta.url);

export async function importAgent(path: string, param: readonly string[]): Promise<Agent> {
  const agent = await loadExport("agent", path, param);
  if (isAgent(agent)) return agent;
  throw new SetupError(
    `${path} must end in "export default defineAgent({ … })". See a working one with: chaingrade init DIR --agent`,
  );
}

const isAgent = (value: unknown): value is Agent => isRecord(value) && value.kind === "agent";

/** The agent in a file, with the flags that load it again. */
export async function loadAgent(
  path: string,
  param: readonly string[],
): Promise<{ agent: Agent; chainFlags: string[] }> {
  const agent = await importAgent(path, param);
  const folder = dirname(resolve(path));
  const scripts =
    agent.definition.command?.filter((word) => SCRIPT.test(word)).map((word) => resolve(folder, word)) ?? [];
  const file = {
    folder,
    hash: fingerprint([sourcesFrom([resolve(path), ...scripts]), param]),
    launcher: async () => (await import("../endpoint/processes.js")).hostLauncher(HOST, [resolve(path), ...param]),
  };
  return { agent: { ...agent, file }, chainFlags: ["--agent", path, ...param.flatMap((pair) => ["--param", pair])] };
}

const SCRIPT = /\.([cm]?[jt]sx?|py|rb|sh|php|pl|go|json|ya?ml|toml|txt|md)$/;
const MENTION = /["'](\.{1,2}\/[^"'\n]+)["']|^\s*(?:from|import)\s+\.?([\w.]+)/gm;
const SOURCE = /\.([cm]?[jt]sx?|py)$/;

/**
 * These files, and the source files beside them that they import. Without this, the same command after an edit of a
 * prompt would find its log complete, and print the old figures.
 */
function sourcesFrom(paths: readonly string[]): string[] {
  const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  const found = new Set(paths.filter(isFile));
  const texts: string[] = [];
  for (const path of found) {
    const text = readFileSync(path, "utf8").replaceAll("\r", "");
    texts.push(text);
    for (const [, relative, module = ""] of text.matchAll(MENTION)) {
      const stem = join(dirname(path), relative ?? module.replaceAll(".", "/"));
      const guesses = [stem, stem.replace(/js$/, "ts"), ...[".ts", ".js", ".py"].map((ending) => stem + ending)];
      for (const guess of guesses) if (SOURCE.test(guess) && isFile(guess)) found.add(guess);
    }
  }
  return texts;
}
