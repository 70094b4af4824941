import { redactError } from "./secrets.js";

/** Something the user can fix: a flag, a file, a server. The message names the cause and the fix. */
export class SetupError extends Error {
  override name = "SetupError";
}

/** The message of anything that was thrown, with secrets redacted. */
export function messageOf(error: unknown): string {
  return redactError(rawMessageOf(error));
}

function rawMessageOf(error: unknown): string {
  if (error instanceof Error) return String(error.message || error.name);
  try {
    return typeof error === "object" ? JSON.stringify(error) : String(error);
  } catch {
    // An object that holds itself has no JSON.
    return String(error);
  }
}

/** The `code` of a Node system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file or folder. Check the path",
  EISDIR: "it is a folder. Name a file",
  ENOTDIR: "a file stands where a folder is needed. Check the path",
  EEXIST: "a file is in the way of a folder. Choose another path",
  EACCES: "permission denied. Change its permissions or choose another path",
  EPERM: "permission denied. Change its permissions or choose another path",
  EROFS: "the disk is read-only. Choose another path",
  ENAMETOOLONG: "the name is too long. Choose a shorter one",
  ENOSPC: "the disk is full. Free some space, then run the same command again",
  EDQUOT: "the disk quota is used up. Free some space, then run the same command again",
  EFBIG: "the file has reached the size limit. Raise the limit, then run the same command again",
};

/** Runs a file operation, and turns its failure into a message that tells the user what to do. */
export function onFile<T>(verb: "read" | "write", path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined) throw error;
    throw new SetupError(`Cannot ${verb} ${path}: ${FILE_FAULTS[code] ?? messageOf(error)}.`, { cause: error });
  }
}
