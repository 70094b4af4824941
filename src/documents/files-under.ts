// The files of a folder of documents, and of the folders inside it.
import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { onFile } from "../base/errors.js";

/** What an editor, a file manager, a package manager or the system leaves in a folder. */
const HIDDEN =
  /^(\.|~\$|#.*#$)|~$|^(thumbs\.db|ehthumbs\.db|desktop\.ini|icon\r|__macosx|@eadir|\$recycle\.bin|system volume information|lost\+found|node_modules)$/i;

/** Undefined for a link that leads nowhere. */
export function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** The name of each file below `root`, with "/" between its folders. */
export function filesUnder(root: string): string[] {
  // `above` holds the folders that lead to this one, so that a link cannot lead in a circle.
  const filesIn = (prefix: string, above: readonly string[]): string[] => {
    const folder = prefix === "" ? root : join(root, prefix);
    const entries = onFile("read", folder, () => readdirSync(folder)).filter((entry) => !HIDDEN.test(entry));
    const real = realpathSync(folder);
    if (above.includes(real)) return [];
    return entries.flatMap((entry) =>
      statsOf(join(folder, entry))?.isDirectory() ? filesIn(`${prefix}${entry}/`, [...above, real]) : prefix + entry,
    );
  };
  return filesIn("", []);
}

const byNumberThenName = new Intl.Collator("en", { numeric: true }).compare;

export const TXT = /\.txt$/i;

/**
 * Gives each file its document's name, and sorts them: the folder's own `.txt` files in natural order, then those of its
 * subfolders, then the others. A document's place seeds its calls, so `run` and `apply` must agree on it.
 */
export function inDocumentOrder(files: readonly string[]): { file: string; name: string }[] {
  const rank = (file: string): number => (TXT.test(file) ? Number(file.includes("/")) : 2);
  return files
    .map((file) => ({ file, name: file.replace(TXT, "").normalize("NFC") }))
    .sort((a, b) => rank(a.file) - rank(b.file) || byNumberThenName(a.name, b.name));
}
