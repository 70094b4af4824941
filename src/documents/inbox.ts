// The documents that `apply` answers. They have no truth, and one that cannot be read does not hold up the others.

import { readFileSync } from "node:fs";
import { extname, join, resolve, sep } from "node:path";
import { onFile, SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { LIMITS } from "../base/limits.js";
import { inTurn } from "../base/lists.js";
import { clip, mebibytes, oneLine } from "../base/words.js";
import type { Problem } from "../step/step.js";
import { type Columns, readDataSetTexts } from "./data-set/data-set.js";
import { emailText } from "./email.js";
import { filesUnder, inDocumentOrder, statsOf } from "./files-under.js";
import { isFolder, tidyText } from "./folder.js";
import { pdfTexts } from "./pdf.js";
import type { ReadApart } from "./read-apart.js";
import { refuseColumns } from "./source.js";

export interface InboxDocument {
  /** Its place among the documents, from 1, which seeds its calls as in a measured run. */
  number: number;
  id: string;
  /** Empty where it has a problem. */
  text: string;
  /** Why it cannot be given to a model. */
  problem?: Problem;
}

export interface Inbox {
  documents: InboxDocument[];
  /** The rows have no ids, so each goes by its place, which changes when a row above it is added or removed. */
  isNumbered: boolean;
}

/**
 * Reads a folder or a data set. `ownPaths` are the command's own output, which is skipped if it lies inside the folder.
 */
export async function readInbox(path: string, columns: Columns, ownPaths: readonly string[]): Promise<Inbox> {
  if (!isFolder(path)) {
    const { texts } = readDataSetTexts(path, columns);
    return {
      documents: texts.map(({ name, text, problem }, index) => ({ number: index + 1, id: name, text, problem })),
      isNumbered: texts.every(({ name, key }) => name !== key),
    };
  }
  refuseColumns(columns);
  // An output folder that contains the inbox, as `runs` contains `runs/inbox`, must not hide the inbox's files.
  const isWithin = (file: string, folder: string): boolean =>
    `${resolve(file)}${sep}`.startsWith(resolve(folder) + sep);
  const leftOut = ownPaths.filter((own) => !isWithin(path, own));
  const names = filesUnder(path).filter(
    (name) => !LABELS.test(name) && !leftOut.some((own) => isWithin(join(path, name), own)),
  );
  if (names.length === 0) throw new SetupError(`${path} holds no file. Put each document there as a text file.`);
  const ids = new Set<string>();
  const pdfs = names
    .map((name) => join(path, name))
    .filter(
      (file) =>
        /\.pdf$/i.test(file) && statsOf(file)?.isFile() && Number(statsOf(file)?.size) <= LIMITS.packedFileBytes,
    );
  const textsOfPdfs = new Map(pdfTexts(pdfs).map((read, index) => [pdfs[index], read]));
  const documents = await inTurn(inDocumentOrder(names).entries(), async ([index, { file, name }]) => {
    // "scan.pdf.txt" comes first, and takes the id that "scan.pdf" would get.
    const id = ids.has(name) ? `./${file}` : name;
    ids.add(id);
    return {
      number: index + 1,
      id,
      ...(await readFile(join(path, file), columns.encoding, textsOfPdfs.get(join(path, file)))),
    };
  });
  return { documents, isNumbered: false };
}

const LABELS = /\.(truth|draft)\.json$/i;
const TEXT_ENDINGS = /^(|\.(txt|text|md|markdown|rst|log|eml|pdf|html?|xml|json|ya?ml|csv|tsv))$/i;
/** Attachments make an e-mail far larger than its text. */
const MOST_EMAIL_BYTES = 50 * LIMITS.textFileBytes;

async function readFile(
  path: string,
  encoding: string | undefined,
  pdf: ReadApart<string> | undefined,
): Promise<Pick<InboxDocument, "text" | "problem">> {
  const unread = (reason: string, message: string) => ({ text: "", problem: { reason, message } });
  const ending = extname(path).toLowerCase();
  const stats = statsOf(path);
  if (!stats?.isFile()) return unread("unreadable", `${path} is not a file, or is a link that leads nowhere.`);
  if (!TEXT_ENDINGS.test(ending)) {
    return unread("not_text", `${path} is a ${ending} file, which chaingrade does not read. Save its text as .txt.`);
  }
  const tooLarge = unread("too_large", `${path} is over the limit of ${mebibytes(LIMITS.textFileBytes)}. Shorten it.`);
  if (ending === ".pdf") {
    if (!pdf)
      return unread(
        "too_large",
        `${path} is over the limit of ${mebibytes(LIMITS.packedFileBytes)} for a PDF. Split it.`,
      );
    if (pdf.why !== undefined) {
      return unread(
        pdf.isTooLarge ? "too_large" : "unreadable",
        `${path} cannot be read as a PDF: ${clip(oneLine(pdf.why), 120).replace(/\.$/, "")}. Save it again, with no password.`,
      );
    }
    const text = tidyText(pdf.value.normalize("NFC"));
    if (text === "")
      return unread("not_text", `${path} has no text layer, so it is probably a scan. Run it through OCR first.`);
    return Buffer.byteLength(text) > LIMITS.textFileBytes ? tooLarge : { text: `${text}\n` };
  }
  if (stats.size > (ending === ".eml" ? MOST_EMAIL_BYTES : LIMITS.textFileBytes)) return tooLarge;
  try {
    const mail = ending === ".eml" && (await emailText(onFile("read", path, () => readFileSync(path))));
    const text = tidyText(mail || readTextFile(path, LIMITS.textFileBytes, encoding));
    if (text === "") return unread("empty", `${path} is empty. Fill it in, or remove it.`);
    return Buffer.byteLength(text) > LIMITS.textFileBytes ? tooLarge : { text: `${text}\n` };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return unread("unreadable", error.message);
  }
}
