// chaingrade replaces or removes a file only if the file's content shows that chaingrade wrote it. `isReplaceable`
// decides that for every command, and no flag overrides it.

import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { onFile, SetupError } from "./errors.js";
import { readBytes } from "./read-bytes.js";

/** A kind of file that chaingrade writes, and the way to recognise one. */
export interface FileKind {
  /** What a message calls it, such as "a chaingrade report". */
  name: string;
  /** What the user can do when another file is in the way. */
  fix?: string;
  /** `start` is the ASCII text at the start of the file, whatever encoding an editor has saved it in. */
  recognizes(start: string, path: string): boolean;
}

/** The kind for a file that may be created, but may never replace an existing one. */
export const NEW_FILE: FileKind = { name: "a file that chaingrade may replace", recognizes: () => false };

const START_BYTES = 1 << 16;

/** Whether writing to this path can lose nothing of the user's. */
export function isReplaceable(path: string, kind: FileKind): boolean {
  const stats = onFile("write", path, () => statSync(path, { throwIfNoEntry: false }));
  if (stats?.isDirectory()) return false;
  // An empty file, such as one from mktemp, holds nothing to lose. Nor does a pipe, or a device such as /dev/null.
  return !stats?.isFile() || stats.size === 0 || kind.recognizes(startOf(path), path);
}

const startOf = (path: string): string =>
  readBytes(path, START_BYTES)
    .toString("latin1")
    .replace(/[^\t\n\r -~]/g, "");

/** A command calls this before its work as well, so that a refusal does not come after hours of it. */
export function requireReplaceable(path: string, kind: FileKind): void {
  if (isReplaceable(path, kind)) return;
  if (statSync(path).isDirectory()) throw new SetupError(`Cannot write ${path}: it is a folder. Name a file.`);
  const fix = kind.fix ?? "Move it, or choose another name.";
  throw new SetupError(`${path} is not ${kind.name}, and would be overwritten. ${fix}`);
}

/** Writes a file, and makes its folder first. A crash leaves either the earlier file or the new one, never a part. */
export function saveOwnFile(path: string, content: string | Uint8Array, kind: FileKind): void {
  requireReplaceable(path, kind);
  onFile("write", path, () => {
    mkdirSync(dirname(path), { recursive: true });
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) atomicWriter().sync(path, Buffer.from(content));
    else writeFileSync(path, content);
  });
}

/** Loaded on demand, since most commands replace no file. */
const atomicWriter = (): typeof import("write-file-atomic") => createRequire(import.meta.url)("write-file-atomic");

/** Renames a file of this kind. It replaces an existing file only if that is of this kind too. */
export function moveOwnFile(from: string, to: string, kind: FileKind): void {
  for (const path of [from, to]) requireReplaceable(path, kind);
  onFile("write", to, () => renameSync(from, to));
}

/** Removes the file if it is of this kind, and otherwise leaves it alone. */
export function removeOwnFile(path: string, kind: FileKind): void {
  const stats = onFile("write", path, () => statSync(path, { throwIfNoEntry: false }));
  if (stats?.isFile() && isReplaceable(path, kind)) onFile("write", path, () => rmSync(path));
}
