import { dirname, relative, sep } from "node:path";
import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import type { Inbox, InboxDocument } from "../../documents/inbox.js";
import { InfraError } from "../../models/model.js";
import { removeReplyFolder } from "../../models/reply-folder.js";
import { Probation } from "../../run/probation.js";
import type { Program } from "../../run/program.js";
import { type OnProgress, ProgressCounter } from "../../run/progress-counter.js";
import { type Job, schedule, wavesOf } from "../../run/scheduler.js";
import type { Watchdog } from "../../run/watchdog.js";
import { type AnswerLine, AnswersFile } from "./answers-file.js";
import { type Applied, applyTo, noWork } from "./apply-one.js";
import { setupHashes } from "./identity.js";
import { isChainError, isTriedAgain, planResume, wasUnread } from "./resume.js";

interface ApplyInputs {
  program: Program;
  inbox: Inbox;
  /** The inbox's path. */
  documents: string;
  /** The file of answers, whose lock the caller holds. */
  path: string;
  /** Keeps the replies for unfinished documents, so that a resume repeats no call. */
  replyFolder: string;
  /** A hash of the program's source, version and parameters. */
  sourceHash: string;
  seed: number;
  concurrency: number;
  overwrite: boolean;
  watchdog: Watchdog;
  onProgress: OnProgress;
  /** Called with all the lines when the file has been rewritten, and again at the end, even after an error. */
  onLines(lines: readonly AnswerLine[]): Promise<void>;
}

export interface Batch {
  /** Every line of the file, also those of documents that have since left the inbox. */
  lines: AnswerLine[];
  /** The documents that the infrastructure lost. */
  lost: { id: string; reason: string; message: string }[];
}

/** Writes a line for each document as soon as it is done. Earlier lines that are still valid are kept. */
export async function applyToAll(inputs: ApplyInputs): Promise<Batch> {
  const { program, inbox, path, replyFolder, overwrite } = inputs;
  const file = new AnswersFile(path, overwrite);
  const hashes = setupHashes(program, inputs.seed, inputs.sourceHash);
  const source = relative(dirname(path), inputs.documents).replaceAll(sep, "/");
  const { kept, open } = await planResume(file.lines, { path, inbox, source, program, hashes });
  if (overwrite) removeReplyFolder(replyFolder);
  const readable = open.filter(({ problem }) => !problem);
  if (readable.length === 0 && kept.length === 0) {
    throw new SetupError(`No document of ${inputs.documents} can be read. ${open[0]?.problem?.message}`);
  }
  // A model that cannot load must fail before the file is touched.
  if (readable.length > 0) await program.warmUp(inputs.watchdog.signal);

  if (kept.length < file.lines.length || kept.some((line, index) => line !== file.lines[index])) {
    file.replaceWith(kept);
    await inputs.onLines(kept);
  }
  const add = ({ id, text }: InboxDocument, applied: Applied): void =>
    file.add({ id, ...applied, source, textHash: textHash(text), setupHash: hashes.current });
  try {
    const hasWorked = kept.some((line) => !wasUnread(line));
    const lost = await answerEach(readable, inputs, add, hasWorked);
    for (const document of open) {
      if (document.problem) add(document, { status: "stopped", step: "", ...document.problem, ...noWork() });
    }
    const isDone = file.lines.length === kept.length + open.length;
    if (isDone && !file.lines.some((line) => isTriedAgain(line, program))) removeReplyFolder(replyFolder);
    return { lines: file.lines, lost };
  } finally {
    file.close();
    if (file.lines.length > 0) await inputs.onLines(file.lines);
  }
}

/** `hasWorked` means that the program has already answered a document in this file, so it is not simply broken. */
async function answerEach(
  documents: readonly InboxDocument[],
  { program, inbox, seed, concurrency, watchdog, onProgress }: ApplyInputs,
  add: (document: InboxDocument, applied: Applied) => void,
  hasWorked: boolean,
): Promise<Batch["lost"]> {
  const unitsLeft = documents.length * program.progress.perDocument;
  const counter = new ProgressCounter(program.progress, inbox.documents.length, unitsLeft, onProgress);
  const probation = new Probation(hasWorked);
  const lost: Batch["lost"] = [];
  const jobsOf = (document: InboxDocument): Job[] => [
    async (context) => {
      const progress = counter.track();
      try {
        const { applied, suspicion } = await applyTo(program, document, { ...context, seed }, progress);
        // Once a chain's tools have acted, the line must be written even if the chain then proves to be broken.
        const hasActed = isChainError(applied) && program.mayHaveActed(applied.steps);
        if (hasActed) add(document, applied);
        probation.take(suspicion, () => hasActed || add(document, applied));
        progress.finish();
      } catch (error) {
        if (!(error instanceof InfraError)) throw error;
        lost.push({ id: document.id, reason: error.reason, message: error.message });
      }
    },
  ];
  try {
    await schedule(wavesOf(documents, jobsOf, program, concurrency), concurrency, watchdog);
    if (probation.size === documents.length) probation.fail();
  } finally {
    await program.close();
    // A document that has run must get its line, even after an error, or a resume would run its tools again.
    probation.release();
  }
  return lost;
}
