import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { messageOf, onFile, SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { nestsDeeperThan, pathText } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { ownCode } from "../chain/chain-error.js";
import type { Case } from "../chain/define-chain.js";

/** The files of one document. The paths of those that are absent are where they would go. */
export interface DocumentFiles {
  name: string;
  text: string;
  truth: string;
  draft: string;
  hasTruth: boolean;
  hasDraft: boolean;
}

const byNumberThenName = new Intl.Collator("en", { numeric: true }).compare;

/** Each `.txt` of a folder, in natural order: 2 comes before 10. */
export function listDocuments(folder: string): DocumentFiles[] {
  // Dot files are an editor's or a file manager's, such as the ._1.txt that macOS leaves.
  const files = onFile("read", folder, () => readdirSync(folder)).filter((file) => !/^(\.|~\$)/.test(file));
  const fold = (file: string): string => file.normalize("NFC").toLowerCase();
  const spellings = new Map(files.map((file) => [fold(file), file]));
  const exact = new Set(files);
  const find = (file: string): string | undefined => (exact.has(file) ? file : spellings.get(fold(file)));

  const orphan = files.find((file) => /\.truth\.json$/i.test(file) && !find(file.replace(/\.truth\.json$/i, ".txt")));
  if (orphan) {
    throw new SetupError(`${join(folder, orphan)} has no .txt of the same name. Add the document, or remove the file.`);
  }
  const texts = files.filter((file) => /\.txt$/i.test(file));
  if (texts.length === 0) {
    throw new SetupError(`${folder} holds no .txt file. Each document is <id>.txt, with <id>.truth.json beside it.`);
  }
  return texts
    .map((file) => {
      const name = file.slice(0, -".txt".length);
      const [truth, draft] = [`${name}.truth.json`, `${name}.draft.json`];
      return {
        name: name.normalize("NFC"),
        text: join(folder, file),
        truth: join(folder, find(truth) ?? truth),
        draft: join(folder, find(draft) ?? draft),
        hasTruth: find(truth) !== undefined,
        hasDraft: find(draft) !== undefined,
      };
    })
    .sort((a, b) => byNumberThenName(a.name, b.name));
}

export function readDocumentFolder(folder: string, truthFile: z.ZodType | undefined): (Case & { name: string })[] {
  return listDocuments(folder).map((files) => {
    if (!files.hasTruth) {
      const fix = files.hasDraft
        ? `Nothing is graded against a draft. Correct ${files.draft}, then run: chaingrade label ${JSON.stringify(folder)} --confirm`
        : `Write ${files.truth}, or have a model draft it: chaingrade label ${JSON.stringify(folder)} --model TAG`;
      throw new SetupError(`${files.text} has no truth. ${fix}`);
    }
    const truth = parseTruth(files.truth, readJsonFile(files.truth), truthFile);
    return { name: files.name, text: readDocumentText(files.text), truth };
  });
}

/** Without the white space that editors leave at the ends of lines. */
export function tidyText(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

export const isFolder = (path: string): boolean => onFile("read", path, () => statSync(path)).isDirectory();

export function readDocumentText(path: string): string {
  const text = tidyText(readTextFile(path));
  if (text === "") throw new SetupError(`${path} is empty. Fill it in, or remove it.`);
  return `${text}\n`;
}

export function readJsonFile(path: string): unknown {
  const text = readTextFile(path);
  try {
    const value: unknown = JSON.parse(text);
    if (nestsDeeperThan(value, LIMITS.replyNesting)) throw new Error("it nests too deeply");
    return value;
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `, line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw new SetupError(
      `${path}${line}: not valid JSON (${messageOf(error)}). Check its quotes and commas; comments are not allowed.`,
    );
  }
}

export function parseTruth(path: string, value: unknown, schema: z.ZodType | undefined): unknown {
  if (!schema) return value;
  const { data, error } = ownCode("truthFile", () => schema.safeParse(value))();
  if (!error) return data;
  throw new SetupError(
    error.issues.map((issue) => `${path}: ${pathText(issue.path) || "the file"}: ${issue.message}`).join("\n"),
  );
}
