// The code of an agent, as far as its imports show it. Without a hash of that, the same command after an edit of a prompt
// would find its log complete, and print the old figures.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const SOURCE = /\.([cm]?[jt]sx?|py)$/;
const SCRIPT = /\.([cm]?[jt]sx?|py|rb|sh|php|pl|go|json|ya?ml|toml|txt|md)$/;
const RELATIVE_PATH = /["'](\.{1,2}\/[^"'\n]*)["']/g;
const PYTHON_IMPORT = /^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)/gm;
const ENDINGS = ["", ".ts", ".js", ".py", "/index.ts", "/index.js", "/__init__.py", "/__main__.py"];

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

function filesAt(stem: string): string[] {
  const guesses = [stem.replace(/js$/, "ts"), ...ENDINGS.map((ending) => stem + ending)];
  return guesses.filter((guess) => SOURCE.test(guess) && isFile(guess));
}

/** Each name that a Python file imports may be a module, beside that file or in the agent's folder. */
function pythonModulesIn(text: string): string[] {
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, from = "", names = ""]) => {
    const parent = from.replace(/^\.\./, "@/").replaceAll(".", "/").replace("@", "..");
    return [parent, ...(names.match(/[\w.]+/g) ?? []).map((name) => join(parent, name.replaceAll(".", "/")))];
  });
}

/** The texts of the agent's file, of the files and module that its command names, and of the sources that those import. */
export function sourcesOf(file: string, command: readonly string[]): string[] {
  const folder = dirname(file);
  const named = command.flatMap((word, index) =>
    command[index - 1] === "-m"
      ? filesAt(join(folder, word.replaceAll(".", "/")))
      : SCRIPT.test(word)
        ? resolve(folder, word)
        : [],
  );
  const found = new Set([file, ...named.filter(isFile)]);
  const texts: string[] = [];
  for (const path of found) {
    const text = readFileSync(path, "utf8").replaceAll("\r", "");
    texts.push(text);
    const stems = path.endsWith(".py")
      ? pythonModulesIn(text).flatMap((module) => [join(dirname(path), module), join(folder, module)])
      : [...text.matchAll(RELATIVE_PATH)].map(([, relative = ""]) => join(dirname(path), relative));
    for (const source of stems.flatMap(filesAt)) found.add(source);
  }
  return texts;
}
