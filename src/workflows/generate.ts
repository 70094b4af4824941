import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onFile, SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { oneTo } from "../base/lists.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../base/own-files.js";
import type { DocumentSource } from "../documents/source.js";
import { CACHE_FOLDER } from "../run/model-sources.js";

// A generated file looks like one of the user's own, so its hash is recorded to show later that it may be replaced.
const RECORD_PATH = join(CACHE_FOLDER, "generated");
const RECORD: FileKind = { name: "a list of generated files", recognizes: (start) => /^[\da-f]{16}\n/.test(start) };

const hashOf = (content: string): string => fingerprint(content.replaceAll("\r\n", "\n"));
const contentOf = (path: string): string =>
  existsSync(path) ? onFile("read", path, () => readFileSync(path, "utf8")) : "";

/** Writes each document with its truth. `overwrite` lets them replace other generated ones that nobody has edited. */
export function writeDocuments(source: DocumentSource, docs: number, folder: string, overwrite: boolean): void {
  const files = oneTo(docs).flatMap((id) => {
    const { text, truth } = source.get(id);
    return [
      { path: join(folder, `${id}.txt`), content: text },
      { path: join(folder, `${id}.truth.json`), content: `${JSON.stringify(truth, null, 2)}\n` },
    ];
  });
  const generated = new Set(contentOf(RECORD_PATH).split("\n").filter(Boolean));
  const kind: FileKind = {
    name: "a file as generate wrote it",
    fix: "Move it, or choose another --out.",
    recognizes: (_start, path) => generated.has(hashOf(contentOf(path))),
  };
  const due = files.filter(({ path, content }) => hashOf(contentOf(path)) !== hashOf(content));
  for (const { path } of due) {
    requireReplaceable(path, kind);
    if (!overwrite && existsSync(path)) {
      throw new SetupError(`${path} exists and holds something else. Choose another --out, or add --overwrite.`);
    }
  }
  for (const { path, content } of due) saveOwnFile(path, content, kind);
  for (const { content } of files) generated.add(hashOf(content));
  try {
    saveOwnFile(RECORD_PATH, `${[...generated].join("\n")}\n`, RECORD);
  } catch {
    // The documents are written. Without the record, a later --overwrite only refuses to replace them.
  }
}
