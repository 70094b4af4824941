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
