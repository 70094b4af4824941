import { rmSync } from "node:fs";
import { SetupError } from "../base/errors.js";
import { fingerprint, textHash } from "../base/json.js";
import { chunks, count } from "../base/lists.js";
import { plural } from "../base/words.js";
import type { Chain } from "../chain/define-chain.js";
import { type Columns, readDataSetTexts } from "../documents/data-set/data-set.js";
import { isFolder, listDocuments, readDocumentText } from "../documents/folder.js";
import { refuseColumns } from "../documents/source.js";
import { assemble } from "../evaluation/assemble.js";
import { readyStages } from "../evaluation/ready-stages.js";
import { type AnswerLine, openAnswers } from "../execution/answers-file.js";
import { applyTo, type Text } from "../execution/apply.js";
import type { Access } from "../execution/connect-stages.js";
import { type ReadyStage, warmUp } from "../execution/requests.js";
import { type Job, schedule, waveSize } from "../execution/schedule.js";
import type { NamedSetup } from "../execution/setup.js";
import { briefsHash, examplesKept, isByCode, optionsOf } from "../execution/stage.js";
import type { Watchdog } from "../execution/watchdog.js";
import { lockLog } from "../log/lock.js";
import { InfraError } from "../models/model.js";

export interface ApplyInputs extends Access {
  chain: Chain;
  setup: NamedSetup;
  watchdog: Watchdog;
  /** Seconds for one call of a tool. */
  timeout?: number;
}

/** The stages of a set-up, and what is no longer as it was measured. Only a hand-written one looks at the chain's own documents. */
export async function prepareToApply(inputs: ApplyInputs): Promise<{ stages: ReadyStage[]; warnings: string[] }> {
  const { chain, setup, watchdog, timeout } = inputs;
  const assembly = await assemble(chain, setup, [], {
    seconds: timeout,
    signal: watchdog.signal,
    deadline: watchdog.deadline,
  });
  const { stages, warnings } = await readyStages(assembly, inputs);
  const { measured, source } = setup;
  if (!measured) return { stages, warnings };
  const connections = new Set(stages.flatMap(({ worker, verifier }) => [worker.connection, verifier.connection]));
  for (const { name, info } of connections) {
    const then = Object.hasOwn(measured.digests, name) ? measured.digests[name] : undefined;
    if (then === undefined || then === info.digest) continue;
    warnings.push(
      `${name} has the digest ${info.digest ?? "(none)"}, but ${source} was measured on ${then}. Its measured rate may not hold.`,
    );
  }
  if (measured.prompts !== briefsHash(stages)) {
    warnings.push(`The prompts are not those that ${source} was measured with. Its measured rate may not hold.`);
  }
  return { stages, warnings };
}

/** Every text of a file or folder, in the order that a measured run takes them. All are read before the first call. */
export function textsIn(source: string, columns: Columns): Text[] {
  if (!isFolder(source)) {
    return readDataSetTexts(source, columns).texts.map(({ name: id, text }, index) => ({
      number: index + 1,
      id,
      text,
    }));
  }
  refuseColumns(columns);
  const ids = new Set<string>();
  return listDocuments(source).map(({ name: id, text: path }, index) => {
    if (ids.size === ids.add(id).size) throw new SetupError(`${source} holds two documents named ${id}. Rename one.`);
    return { number: index + 1, id, text: readDocumentText(path) };
  });
}

interface ApplyWork {
  stages: readonly ReadyStage[];
  texts: readonly Text[];
  /** The file of answers. */
  path: string;
  seed: number;
  concurrency: number;
  overwrite: boolean;
  watchdog: Watchdog;
  onProgress?(done: number, total: number): void;
}

export interface Answers {
  /** In the order of the texts. */
  lines: AnswerLine[];
  /** Every line of the file, also those of documents that have since left the folder. */
  all: AnswerLine[];
  lost: { id: string; reason: string; message: string }[];
}

/** Where the replies for unfinished documents wait, so that a resume repeats no call. */
export const unfinishedFolderOf = (path: string): string => `${path}.calls`;

/** Answers each text that the file does not hold yet, and adds its line as soon as it is done. */
export async function applyToAll(work: ApplyWork): Promise<Answers> {
  const { stages, texts, path, seed, concurrency, overwrite, watchdog, onProgress } = work;
  const unlock = await lockLog(path);
  try {
    const file = openAnswers(path, overwrite);
    const setupHash = hashOf(stages, seed);
    refuseOthers(file.lines, texts, setupHash, path);
    if (overwrite) rmSync(unfinishedFolderOf(path), { recursive: true, force: true });
    const open = texts.filter(({ id }) => !file.lines.has(id));
    const asked = new Set(stages.flatMap((stage) => (isByCode(stage) ? [] : stage.steps.map(({ name }) => name))));
    const total = texts.length * asked.size;
    let done = total - open.length * asked.size;
    const advance = (steps: number): void => {
      done += steps;
      onProgress?.(done, total);
    };
    const lost: Answers["lost"] = [];

    async function* job(text: Text): Job {
      let left = asked.size;
      const result = yield* applyTo(stages, text, seed, (step) => {
        if (!asked.has(step)) return;
        left--;
        advance(1);
      });
      if (result instanceof InfraError)
        return void lost.push({ id: text.id, reason: result.reason, message: result.message });
      file.add({ id: text.id, ...result, textHash: textHash(text.text), setupHash });
      // A stop ends its document.
      if (left > 0) advance(left);
    }
    function* waves(): Generator<Job[]> {
      for (const wave of chunks(open, waveSize(concurrency))) yield wave.map(job);
    }
    try {
      if (open.length > 0) await warmUp(stages, watchdog.signal);
      advance(0);
      await schedule(waves(), concurrency, watchdog);
    } finally {
      file.close();
    }
    const lines = texts.flatMap(({ id }) => file.lines.get(id) ?? []);
    if (lines.length === texts.length) rmSync(unfinishedFolderOf(path), { recursive: true, force: true });
    const current = new Set(lines);
    return { lines, all: [...[...file.lines.values()].filter((line) => !current.has(line)), ...lines], lost };
  } finally {
    unlock();
  }
}

function hashOf(stages: readonly ReadyStage[], seed: number): string {
  const parts = stages.map((stage) => {
    const { kinds, choice, teaching, worker, verifier } = stage;
    const examples = examplesKept(stage).map(({ data, answer }) => [data, answer]);
    const uses = [worker, verifier].map(({ connection, sampling }) => [connection.name, sampling]);
    return isByCode(stage)
      ? "code"
      : [kinds.map(({ name }) => name), choice.attempts, optionsOf(stage), examples, teaching.lessons, uses];
  });
  return fingerprint([briefsHash(stages), parts, seed], 12);
}

/** One file holds the answers of one set-up, to the texts as they are now. */
function refuseOthers(
  lines: ReadonlyMap<string, AnswerLine>,
  texts: readonly Text[],
  setupHash: string,
  path: string,
): void {
  const others = count(lines.values(), (line) => line.setupHash !== setupHash);
  if (others > 0) {
    throw new SetupError(
      `${path} holds ${plural(others, "answer")} of another set-up, chain or seed. Choose another --out, or start again with --overwrite.`,
    );
  }
  const changed = texts.find(({ id, text }) => (lines.get(id)?.textHash ?? textHash(text)) !== textHash(text));
  if (changed) {
    throw new SetupError(
      `Document ${changed.id} has changed since it was answered. Delete its line in ${path}, and the same command answers it again.`,
    );
  }
}
