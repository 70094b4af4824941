import { statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { onFile, SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { pathText } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { ownCode } from "../step/user-code.js";
import type { Case } from "./definition.js";
import { filesUnder, inDocumentOrder, TXT } from "./files-under.js";
import { parseJsonText } from "./json-text.js";

/** The files of one document. The paths of those that are absent are where they would go. */
export interface DocumentFiles {
  name: string;
  text: string;
  truth: string;
  draft: string;
  hasTruth: boolean;
  hasDraft: boolean;
}

const TRUTH = /\.truth\.json$/i;
/** Such a file may as well be a note or a report, so it is a document only where it has a truth or a draft. */
const OTHER_TEXT = /\.(text|md|markdown|rst|log|html?|xml)$/i;

/** The documents of a folder: its own `.txt` files in natural order, then those of its subfolders, then the others. */
export function listDocuments(folder: string): DocumentFiles[] {
  const files = filesUnder(folder);
  const fold = (file: string): string => file.normalize("NFC").toLowerCase();
  const spellings = new Map(files.map((file) => [fold(file), file]));
  const exact = new Set(files);
  const find = (file: string): string | undefined => (exact.has(file) ? file : spellings.get(fold(file)));

  const filesOf = ({ file, name }: { file: string; name: string }): DocumentFiles => {
    const stem = file.slice(0, file.lastIndexOf("."));
    const [truth, draft] = [`${stem}.truth.json`, `${stem}.draft.json`];
    return {
      name,
      text: join(folder, file),
      truth: join(folder, find(truth) ?? truth),
      draft: join(folder, find(draft) ?? draft),
      hasTruth: find(truth) !== undefined,
      hasDraft: find(draft) !== undefined,
    };
  };
  const texts = inDocumentOrder(files.filter((file) => TXT.test(file))).map(filesOf);
  // A file that has a .txt of the same name beside it is only the original that the text was taken from.
  const others = inDocumentOrder(
    files.filter((file) => OTHER_TEXT.test(file) && !find(file.replace(OTHER_TEXT, ".txt"))),
  )
    .map(filesOf)
    .filter(({ hasTruth, hasDraft }) => hasTruth || hasDraft);
  refuseSharedTruths(others);
  const documents = [...texts, ...others];

  const truths = new Set(documents.map(({ truth }) => fold(truth)));
  const orphan = files.find((file) => TRUTH.test(file) && !truths.has(fold(join(folder, file))));
  if (orphan) {
    throw new SetupError(`${join(folder, orphan)} has no .txt of the same name. Add the document, or remove the file.`);
  }
  if (documents.length === 0) {
    throw new SetupError(`${folder} holds no .txt file. Each document is <id>.txt, with <id>.truth.json beside it.`);
  }
  return documents;
}

function refuseSharedTruths(documents: readonly DocumentFiles[]): void {
  const owners = new Map<string, string>();
  for (const { text, truth } of documents) {
    const owner = owners.get(truth);
    if (owner) throw new SetupError(`${truth} could be the truth of ${owner} or of ${text}. Rename one of the two.`);
    owners.set(truth, text);
  }
}

export function readDocumentFolder(
  folder: string,
  truthFile: z.ZodType | undefined,
  encoding?: string,
): (Case & { name: string })[] {
  return listDocuments(folder).map((files) => {
    if (!files.hasTruth) {
      const fix = files.hasDraft
        ? `Nothing is graded against a draft. Correct ${files.draft}, then run: chaingrade label ${JSON.stringify(folder)} --confirm`
        : `Write ${files.truth}, or have a model draft it: chaingrade label ${JSON.stringify(folder)} --model TAG`;
      throw new SetupError(`${files.text} has no truth. ${fix}`);
    }
    const truth = parseTruth(files.truth, readJsonFile(files.truth, encoding), truthFile);
    return { name: files.name, text: readDocumentText(files.text, encoding), truth };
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

export function readDocumentText(path: string, encoding?: string): string {
  const text = tidyText(readTextFile(path, LIMITS.textFileBytes, encoding));
  if (text === "") throw new SetupError(`${path} is empty. Fill it in, or remove it.`);
  return `${text}\n`;
}

export function readJsonFile(path: string, encoding?: string): unknown {
  return parseJsonText(path, readTextFile(path, LIMITS.textFileBytes, encoding));
}

export function parseTruth(path: string, value: unknown, schema: z.ZodType | undefined): unknown {
  if (!schema) return value;
  const { data, error } = ownCode("truthFile", () => schema.safeParse(value))();
  if (!error) return data;
  throw new SetupError(
    error.issues.map((issue) => `${path}: ${pathText(issue.path) || "the file"}: ${issue.message}`).join("\n"),
  );
}
