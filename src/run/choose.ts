// --sample and --only. A chosen document keeps its number, and so its calls' seeds and its replies in the cache.
import { documentStates } from "../analysis/trials/graded-documents.js";
import { loadRun } from "../analysis/trials/run-log.js";
import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { oneTo } from "../base/lists.js";
import { clip, plural } from "../base/words.js";
import type { DocumentSettings } from "../documents/settings.js";
import { type DocumentSource, keyOf } from "../documents/source.js";
import type { Identity } from "../log/records.js";

const isLog = (entry: string): boolean => /\.jsonl$/i.test(entry);

export function withChosen(source: DocumentSource, settings: DocumentSettings): DocumentSource {
  const { docs, sample, only, seed } = settings;
  if ([docs, sample, only].filter((flag) => flag !== undefined).length > 1) {
    throw new SetupError("--docs, --sample and --only each say which documents to take. Give one of them.");
  }
  if (sample !== undefined)
    return { ...source, chosen: { by: "sample", numbers: inSampleOrder(source, sample, seed), count: sample } };
  if (only === undefined) return source;
  const find = finder(source);
  const numbers = only.flatMap((entry) =>
    isLog(entry) ? failuresIn(entry, source, seed).map((key) => find(key, `, which failed in ${entry}`)) : find(entry),
  );
  if (numbers.length === 0) throw new SetupError(`--only: no document failed in ${only.join(", ")}. Leave it out.`);
  const by = only.some(isLog) ? "failures" : "ids";
  const distinct = [...new Set(numbers)].sort((a, b) => a - b);
  return { ...source, chosen: { by, numbers: distinct, count: distinct.length } };
}

/** A sample's size is not in the identity, so that a larger one resumes a smaller one's log. Other ids are another run. */
export function chosenIdentity({ chosen }: DocumentSource): Pick<Identity, "chosen"> {
  return chosen ? { chosen: { by: chosen.by, hash: chosen.by === "sample" ? null : fingerprint(chosen.numbers) } } : {};
}

/** Sorts by a hash of each document's key, so that a larger sample contains a smaller one, in any order of the rows. */
function inSampleOrder(source: DocumentSource, sample: number, seed: number): number[] {
  const { size } = source;
  if (size === undefined)
    throw new SetupError("--sample draws from a file or a list. For generated documents, use --docs.");
  if (sample > size) {
    throw new SetupError(
      `--sample is ${sample}, but there are only ${plural(size, "document")}. Leave it out to take them all.`,
    );
  }
  const lots = oneTo(size).map((number) => ({ number, lot: fingerprint([seed, keyOf(source, number)]) }));
  return lots.sort((a, b) => (a.lot < b.lot ? -1 : 1)).map(({ number }) => number);
}

/** Finds a document by its own id or its key, or where documents have neither by its number. */
function finder(source: DocumentSource): (id: string, why?: string) => number {
  const { list = [], size = LIMITS.docs } = source;
  const numbers = new Map(
    list.flatMap(({ name, key }, index) =>
      [name, key].flatMap((id) => (id === undefined ? [] : [[id, index + 1] as const])),
    ),
  );
  return (id, why = "") => {
    const byNumber = numbers.size === 0 && /^[1-9]\d*$/.test(id) && Number(id) <= size ? Number(id) : undefined;
    const number = numbers.get(id.normalize("NFC")) ?? byNumber;
    if (number !== undefined) return number;
    const example = list[0]?.name ?? "1";
    throw new SetupError(`--only: there is no document "${clip(id, 60)}"${why}. The ids here are like "${example}".`);
  };
}

function failuresIn(path: string, source: DocumentSource, seed: number): string[] {
  const log = loadRun(path);
  const { identity } = log.header;
  if ((identity.documents === null) !== (source.hash === null) || (source.hash === null && identity.seed !== seed)) {
    throw new SetupError(`--only: ${path} is a run of other documents. Give its --documents, or its --seed.`);
  }
  const keys = log.plannedKeys();
  return [...documentStates(log).graded].flatMap(([number, trials]) =>
    trials.every(({ result }) => result === "passed") ? [] : (keys.get(number) ?? []),
  );
}
