// The folder in which the replies of unfinished work wait, so that a resume repeats no call.
import { existsSync, readdirSync, rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { onFile } from "../base/errors.js";
import { type FileKind, isReplaceable, removeOwnFile } from "../base/own-files.js";

/** Recognises one of the cache's shards. */
const REPLIES: FileKind = {
  name: "a file of cached replies",
  recognizes: (start, path) => /[\\/][\da-f]{2}\.replies$/.test(path) && /^\n[\da-f]{64}\n/.test(start),
};

function entriesOf(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return onFile("read", folder, () => readdirSync(folder)).map((name) => join(folder, name));
}

const repliesIn = (folder: string): string[] =>
  entriesOf(folder).filter((path) => path.endsWith(".replies") && isReplaceable(path, REPLIES));

/** `<stem>.calls`, or with a number after it where the user has a file or folder of that name. */
export function replyFolderFor(stem: string, number = 1): string {
  const folder = `${stem}.calls${number > 1 ? `-${number}` : ""}`;
  return existsSync(folder) && repliesIn(folder).length === 0 ? replyFolderFor(stem, number + 1) : folder;
}

/** Removes the replies, and then the folder if they were all that it held. */
export function removeReplyFolder(folder: string): void {
  const replies = repliesIn(folder);
  for (const path of replies) removeOwnFile(path, REPLIES);
  if (replies.length > 0 && entriesOf(folder).length === 0) onFile("write", folder, () => rmdirSync(folder));
}
