import { dirname, relative, sep } from "node:path";
import { type ReadyStage, warmUp } from "../../answer/requests.js";
import { isByCode } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { textHash } from "../../base/json.js";
import { chunks } from "../../base/lists.js";
import type { Inbox, InboxDocument } from "../../documents/inbox.js";
import { removeReplyFolder } from "../../models/reply-folder.js";
import { type Job, schedule, waveSize } from "../../run/schedule.js";
import type { Watchdog } from "../../run/watchdog.js";
import { type AnswerLine, AnswersFile } from "./answers-file.js";
import { type Applied, applyTo, noWork } from "./apply-one.js";
import { setupHashes } from "./identity.js";
import { isTriedAgain, planResume, wasUnread } from "./resume.js";

interface ApplyWork {
  stages: readonly ReadyStage[];
  inbox: Inbox;
  /** The inbox's path. */
  documents: string;
  /** The file of answers, whose lock the caller holds. */
  path: string;
  /** Where the replies for unfinished documents wait. */
  replyFolder: string;
  /** Stands for the chain's source, version and parameters. */
  codeHash: string;
  seed: number;
  concurrency: number;
  overwrite: boolean;
  watchdog: Watchdog;
  onProgress(done: number, total: number): void;
  /** Sees all the file's lines after it has been written anew, and again at the end, however the work ends. */
  onLines(lines: readonly AnswerLine[]): void;
}

export interface Batch {
  /** Every line of the file, also those of documents that have since left the inbox. */
  lines: AnswerLine[];
  /** The documents that the infrastructure lost. */
  lost: { id: string; reason: string; message: string }[];
}

/** Gives each document of the inbox its line, as soon as it is done. A line that still holds is kept. */
export async function applyToAll(work: ApplyWork): Promise<Batch> {
  const { stages, inbox, path, replyFolder, overwrite } = work;
  const file = new AnswersFile(path, overwrite);
  const hashes = setupHashes(stages, work.seed, work.codeHash);
  const source = relative(dirname(path), work.documents).replaceAll(sep, "/");
  const { kept, open } = await planResume(file.lines, { path, inbox, source, stages, hashes });
  if (overwrite) removeReplyFolder(replyFolder);
  const readable = open.filter(({ problem }) => !problem);
  if (readable.length === 0 && kept.length === 0) {
    throw new SetupError(`No document of ${work.documents} can be read. ${open[0]?.problem?.message}`);
  }
  // A model that cannot load must fail before the file is touched.
  if (readable.length > 0) await warmUp(stages, work.watchdog.signal);

  if (kept.length < file.lines.length || kept.some((line, index) => line !== file.lines[index])) {
    file.replaceWith(kept);
    work.onLines(kept);
  }
  const add = ({ id, text }: InboxDocument, applied: Applied): void =>
    file.add({ id, ...applied, source, textHash: textHash(text), setupHash: hashes.current });
  try {
    const hasWorked = kept.some((line) => !wasUnread(line));
    const lost = await answerEach(readable, work, add, hasWorked);
    for (const document of open) {
      if (document.problem) add(document, { status: "stopped", step: "", ...document.problem, ...noWork() });
    }
    const isDone = file.lines.length === kept.length + open.length;
    if (isDone && !file.lines.some((line) => isTriedAgain(line, stages))) removeReplyFolder(replyFolder);
    return { lines: file.lines, lost };
  } finally {
    file.close();
    if (file.lines.length > 0) work.onLines(file.lines);
  }
}

/**
 * Where the chain's own code throws on a document, that document is stopped. Where it throws on all of them, the chain
 * is at fault. So until one has got through, which `hasWorked` says, such stops are held back.
 */
async function answerEach(
  documents: readonly InboxDocument[],
  { stages, inbox, seed, concurrency, watchdog, onProgress }: ApplyWork,
  add: (document: InboxDocument, applied: Applied) => void,
  hasWorked: boolean,
): Promise<Batch["lost"]> {
  const asked = new Set(stages.flatMap((stage) => (isByCode(stage) ? [] : stage.steps.map(({ name }) => name))));
  const total = inbox.documents.length * asked.size;
  let done = total - documents.length * asked.size;
  const advance = (steps: number): void => {
    done += steps;
    onProgress(done, total);
  };
  const lost: Batch["lost"] = [];
  const held: { document: InboxDocument; applied: Applied; error: unknown }[] = [];
  let isChainSound = hasWorked;

  async function* job(document: InboxDocument): Job {
    let left = asked.size;
    const result = yield* applyTo(stages, document, seed, (step) => {
      if (!asked.has(step)) return;
      left--;
      advance(1);
    });
    if (!result.applied)
      return void lost.push({ id: document.id, reason: result.error.reason, message: result.error.message });
    const { applied, error } = result;
    isChainSound ||= !error;
    held.push({ document, applied, error });
    if (isChainSound) for (const one of held.splice(0)) add(one.document, one.applied);
    // A stop ends its document.
    if (left > 0) advance(left);
  }
  function* waves(): Generator<Job[]> {
    for (const wave of chunks(documents, waveSize(concurrency))) yield wave.map(job);
  }
  advance(0);
  await schedule(waves(), concurrency, watchdog);
  if (held.length > 0 && held.length === documents.length) throw held[0]?.error;
  return lost;
}
