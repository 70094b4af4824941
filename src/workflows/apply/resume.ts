// Decides which of a file's earlier lines are still valid, and which documents are left to answer.

import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import { count, groupBy } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import type { Inbox, InboxDocument } from "../../documents/inbox.js";
import { CHAIN_ERROR, type Program } from "../../run/program.js";
import { START_AFRESH } from "../../run/resume.js";
import type { AnswerLine } from "./answers-file.js";
import type { Applied } from "./apply-one.js";
import type { SetupHashes } from "./identity.js";

interface ResumeInputs {
  /** The file of answers. */
  path: string;
  inbox: Inbox;
  /** The path of the inbox, as the `source` of a line has it. */
  source: string;
  program: Program;
  hashes: SetupHashes;
}

const TEXT_CHANGED = "text_changed";

/** The line of a document that could not be read. No step ran, so it does not depend on the set-up. */
export const wasUnread = (line: AnswerLine): boolean => line.status === "stopped" && line.step === "";

const isStillUnreadable = (line: AnswerLine, { problem }: InboxDocument): boolean =>
  wasUnread(line) && line.status === "stopped" && line.message === problem?.message;

export const isChainError = (result: Applied): boolean => result.status === "stopped" && result.reason === CHAIN_ERROR;

/** An error in the chain's code may be temporary, so the document is tried again, unless its tools would run twice. */
export const isTriedAgain = (line: AnswerLine, program: Program): boolean =>
  isChainError(line) && !program.mayHaveActed(line.steps);

/** Returns the lines to keep, with no id twice, and the documents that still need a line. It writes nothing. */
export async function planResume(
  earlier: readonly AnswerLine[],
  resume: ResumeInputs,
): Promise<{ kept: AnswerLine[]; open: InboxDocument[] }> {
  const { path, inbox, program, hashes } = resume;
  const isSettled = (line: AnswerLine): boolean => !wasUnread(line) && !isTriedAgain(line, program);
  const { current, format2 } = hashes;
  const others = count(earlier, (line) => isSettled(line) && ![current, format2].includes(line.setupHash));
  if (others > 0) {
    throw new SetupError(
      `${path} holds ${plural(others, "answer")} of another set-up: the settings, the seed, the code or a model's weights have changed. ${START_AFRESH}`,
    );
  }

  const lines = [...new Map(earlier.map((line) => [line.id, line])).values()];
  const documentOf = pairUp(lines, resume);
  const ids = new Set(inbox.documents.map(({ id }) => id));
  const kept: AnswerLine[] = [];
  for (const line of lines) {
    const document = documentOf.get(line);
    if (!document) {
      // Its document has left the inbox. If rows are numbered by position, another may have that number by now.
      const id = ids.has(line.id) ? `${line.id}#${line.textHash}` : line.id;
      kept.push(id === line.id ? line : { ...line, id });
    } else if (line.textHash !== textHash(document.text)) {
      if (!wasUnread(line) && program.mayHaveActed(line.steps)) kept.push(askingForReview(line, path));
    } else if (isSettled(line) || isStillUnreadable(line, document)) {
      const step = await program.findChangedStep?.(document.text, line.steps);
      if (step !== undefined) {
        throw new SetupError(
          `${path} holds answers of another set-up: the code of ${step} now gives document ${document.id} another answer. ${START_AFRESH}`,
        );
      }
      kept.push(line.id === document.id ? line : { ...line, id: document.id });
    }
  }
  const done = new Set(kept.map(({ id }) => id));
  return { kept, open: inbox.documents.filter(({ id }) => !done.has(id)) };
}

/** Matches each line to its document by id. Rows that have no ids can move, so they are matched by text first. */
function pairUp(lines: readonly AnswerLine[], { path, inbox, source }: ResumeInputs): Map<AnswerLine, InboxDocument> {
  const pairs = new Map<AnswerLine, InboxDocument>();
  const byText = groupBy(inbox.isNumbered ? lines : [], (line) => line.textHash);
  const unpaired = inbox.documents.filter((document) => {
    const line = byText.get(textHash(document.text))?.shift();
    if (line) pairs.set(line, document);
    return !line;
  });
  const sharesNoText = inbox.isNumbered && pairs.size === 0 && Math.max(lines.length, unpaired.length) > 1;
  const byId = new Map(lines.map((line) => [line.id, line]));
  for (const document of unpaired) {
    const line = byId.get(document.id);
    if (!line || pairs.has(line)) continue;
    const isOtherSource = sharesNoText || (line.source ?? source) !== source;
    if (isOtherSource && !wasUnread(line) && line.textHash !== textHash(document.text)) {
      throw new SetupError(
        `${path} holds the answer to another document with the id ${document.id}, from ${sharesNoText ? "other rows" : line.source}. Choose another --out, or give each document an id of its own.`,
      );
    }
    pairs.set(line, document);
  }
  return pairs;
}

/** A tool may have acted on the earlier text, so only a person can decide to run it again. */
function askingForReview(line: AnswerLine, path: string): AnswerLine {
  if (line.status === "review" && line.reason === TEXT_CHANGED) return line;
  const message = `The text has changed since this answer, and its tools may have run. To answer it again, delete its line in ${path}.`;
  const answer = "answer" in line ? line.answer : null;
  return { ...line, status: "review", answer, step: "", reason: TEXT_CHANGED, message };
}
