import { printable, shellWords } from "../base/words.js";
import type { Page } from "../report/page/page.js";
import { toTerminal } from "../report/page/terminal.js";

const WIDEST_PROSE = 110;

/** The result, on standard output: the page, or under `--json` one JSON value. */
export function printResult(
  json: boolean | undefined,
  value: unknown,
  page: Page,
  paths: Record<string, string | undefined> = {},
): void {
  const where = Object.entries(paths).flatMap(([what, path]) => (path ? [`${`${what}:`.padEnd(9)} ${path}`] : []));
  if (json) {
    // JSON.stringify leaves some control characters unescaped. Escaping them does not change the value.
    process.stdout.write(`${printable(JSON.stringify(value, null, 2))}\n`);
    for (const line of where) note(line);
    return;
  }
  const { isTTY, columns } = process.stdout;
  const screen = {
    colour: isTTY === true && process.stdout.hasColors(),
    width: isTTY && columns ? Math.min(columns, WIDEST_PROSE) : undefined,
  };
  process.stdout.write(toTerminal(page, screen) + (where.length > 0 ? `\n${printable(where.join("\n"))}\n` : ""));
}

/** Progress and advice, on standard error. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

const warned = new Set<string>();

/** For the tests, which run many commands in one process. */
export const forgetWarnings = (): void => warned.clear();

/** Prints each warning once, since those that are found before a run come again in its summary. */
export function warn(warnings: readonly string[]): void {
  for (const text of warnings) {
    if (!warned.has(text)) note(`warning: ${text}`);
    warned.add(text);
  }
}

/** A command for the user to paste, with no password in it. */
export function commandLine(words: readonly string[]): string {
  const safe = words.map((word, index) => {
    const isHost = word.startsWith("--host=") || words[index - 1] === "--host";
    return isHost ? word.replace(/^(--host=)?(\s*["']?\w+:\/\/)?.*@/s, "$1$2USER:PASSWORD@") : word;
  });
  return shellWords(["chaingrade", ...safe]);
}
