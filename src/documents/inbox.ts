// The documents that `apply` answers. They have no truth, and one that cannot be read does not hold up the others.
import { readFileSync } from "node:fs";
import { extname, join, resolve, sep } from "node:path";
import { onFile, SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { LIMITS } from "../base/limits.js";
import { inTurn } from "../base/lists.js";
import type { Problem } from "../step/step.js";
import { type Columns, readDataSetTexts } from "./data-set/data-set.js";
import { emailText } from "./email.js";
import { filesUnder, statsOf } from "./files-under.js";
import { byNumberThenName, isFolder, tidyText } from "./folder.js";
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

/** `ownPaths` are what this very command writes, which may lie inside the folder. */
export async function readInbox(path: string, columns: Columns, ownPaths: readonly string[]): Promise<Inbox> {
  if (!isFolder(path)) {
    const { texts } = readDataSetTexts(path, columns);
    return {
      documents: texts.map(({ name, text, problem }, index) => ({ number: index + 1, id: name, text, problem })),
      isNumbered: texts.every(({ name, key }) => name !== key),
    };
  }
  refuseColumns(columns);
  // An inbox inside one of these, such as runs/inbox, is still the user's.
  const isWithin = (file: string, folder: string): boolean =>
    `${resolve(file)}${sep}`.startsWith(resolve(folder) + sep);
  const leftOut = ownPaths.filter((own) => !isWithin(path, own));
  const names = filesUnder(path).filter(
    (name) => !LABELS.test(name) && !leftOut.some((own) => isWithin(join(path, name), own)),
  );
  if (names.length === 0) throw new SetupError(`${path} holds no file. Put each document there as a text file.`);
  const documents = await inTurn(withIds(names).entries(), async ([index, { name, id }]) => ({
    number: index + 1,
    id,
    ...(await readFile(join(path, name), columns.encoding)),
  }));
  return { documents, isNumbered: false };
}

const LABELS = /\.(truth|draft)\.json$/i;
const isTxt = (name: string): boolean => /\.txt$/i.test(name);

/** An id is the file's name without ".txt". The .txt files come first, in the order that a measured run takes them. */
function withIds(names: readonly string[]): { name: string; id: string }[] {
  const rank = (name: string): number => (isTxt(name) ? Number(name.includes("/")) : 2);
  const taken = new Set<string>();
  return names
    .map((name) => ({ name, id: name.replace(/\.txt$/i, "").normalize("NFC") }))
    .sort((a, b) => rank(a.name) - rank(b.name) || byNumberThenName(a.id, b.id))
    .map(({ name, id }) => {
      // "scan.pdf.txt" has taken the id that "scan.pdf" would get.
      const own = taken.has(id) ? `./${name}` : id;
      taken.add(own);
      return { name, id: own };
    });
}

const TEXT_ENDINGS = /^(|\.(txt|text|md|markdown|rst|log|eml|html?|xml|json|ya?ml|csv|tsv))$/i;
/** Attachments make an e-mail far larger than its text. */
const MOST_EMAIL_BYTES = 50 * LIMITS.textFileBytes;

async function readFile(path: string, encoding: string | undefined): Promise<Pick<InboxDocument, "text" | "problem">> {
  const unread = (reason: string, message: string) => ({ text: "", problem: { reason, message } });
  const ending = extname(path).toLowerCase();
  const stats = statsOf(path);
  if (!stats?.isFile()) return unread("unreadable", `${path} is not a file, or is a link that leads nowhere.`);
  if (!TEXT_ENDINGS.test(ending)) {
    return unread("not_text", `${path} is a ${ending} file, which chaingrade does not read. Save its text as .txt.`);
  }
  const tooLarge = unread(
    "too_large",
    `${path} is over the limit of ${LIMITS.textFileBytes / 2 ** 20} MiB. Shorten it.`,
  );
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
