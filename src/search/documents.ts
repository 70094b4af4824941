// Splits the documents three ways: to take examples from (teach), to choose options on (tune), and to confirm on. No
// text is in two parts, and of listed documents neither are near copies.

import { SetupError } from "../base/errors.js";
import { fingerprint } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { inTurn, oneTo, present } from "../base/lists.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import { findNearCopies } from "../base/near-copies/groups.js";
import { hashIn, markedAmong, markOf, wordsHash } from "../base/near-copies/marks.js";
import { randomFor } from "../base/random.js";
import { plural } from "../base/words.js";
import { readCorrections } from "../documents/data-set/labels.js";
import type { Documented } from "../documents/definition.js";
import type { Document, Listed } from "../documents/document.js";
import { type DocumentSource, documentSource } from "../documents/source.js";
import { LARGEST_SEED } from "../run/model-call.js";
import { type Confirmation, noneFresh, readLedger } from "./ledger.js";
import type { OptimizeSettings } from "./settings.js";

/** The documents of a confirmation. Without `cases`, they are those of an ordinary run of the seed. */
export interface Holdout {
  seed: number;
  cases?: Listed[];
}

export interface DocumentSplit {
  teach: Document[];
  tune: Document[];
  /** Rows that a person has corrected. They are a biased sample, so they only teach. */
  corrections: Document[];
  /** Every listed document, with the corrections. None if they are generated. */
  all: Document[];
  /** The documents that `near` may show: all but those that tune, these, and the near copies of both. */
  poolWithout(confirming: readonly Listed[]): Document[];
  /** The longest of the rest, which the set-up's sizes must fit. No model sees them before the confirmation. */
  longest: Document[];
  traps: string[];
  /** The generator's seeds for `tune` and `teach`. Empty for listed documents. */
  seeds: number[];
  /** Fingerprints of the texts in `teach` and `tune`, by which they and their near copies are recognised later. */
  marks: string[];
  warnings: string[];
  /** How many of the rest no search in the folder has used. Undefined if they are generated. */
  countUnused(): Promise<number | undefined>;
  /** Fresh documents for a new confirmation, and the marks to record for them. It throws if there are none. */
  draw(id: string, docs: number): Promise<Holdout & { marks: string[] }>;
  /** The documents of an earlier confirmation. Undefined if they are no longer all there. */
  drawAgain(confirmation: Confirmation, docs: number): Holdout | undefined;
}

const MOST_TEACHING = 12;
const GENERATED_POOL = 100;
const LONGEST_KEPT = 8;
/** A generator may repeat itself. It is given up on after this many draws for each document that is wanted. */
const MOST_DRAWS = 10;

const hashOf = ({ text }: Listed): string => wordsHash(text);

export async function splitDocuments(
  owner: Documented,
  settings: OptimizeSettings,
  folder: string,
  answerOf: AnswerOf<Document>,
): Promise<DocumentSplit> {
  const source = documentSource(owner, settings);
  const corrections = settings.corrections
    .flatMap((path) => readCorrections(path, settings, owner.definition.truthFile))
    .map((document, index) => ({ ...document, id: LIMITS.docs + index + 1 }));
  return source.list
    ? splitList(source, corrections, settings, folder, answerOf)
    : splitGenerated(owner, source, settings);
}

async function splitList(
  { list = [], get }: DocumentSource,
  corrections: Document[],
  { seed, tune: mostTuned }: OptimizeSettings,
  folder: string,
  answerOf: AnswerOf<Document>,
): Promise<DocumentSplit> {
  const given: Document[] = list
    .map(({ key }, index) => ({ ...get(index + 1), key }))
    .map((document) => ({ document, lot: fingerprint([seed, hashOf(document)]) }))
    .sort((a, b) => (a.lot < b.lot ? -1 : Number(a.lot > b.lot)))
    .map(({ document }) => document);
  const marksOf = (documents: Document[]): Promise<string[]> =>
    inTurn(documents, async (document) => markOf(document.text, await answerOf(document)));
  // A correction takes the place of the same document in the data set.
  const corrected = await markedAmong(given, await marksOf(corrections), answerOf);
  const all = given.filter((document) => !corrected.has(document));
  const { used } = readLedger(folder);
  const groups = usedFirst(await findNearCopies(all, answerOf), used, await markedAmong(all, used, answerOf));
  if (groups.length < 2) {
    const fix = all.length > 1 ? "These are all near copies of one, so add others." : "Give it more than one.";
    throw new SetupError(`optimize needs documents to choose on, and others to confirm on. ${fix}`);
  }

  // One document stands for each group, and its copies are not used at all.
  const firstOf = ([first]: Document[]): Document => present(first, "document");
  const rest = [...groups];
  const teach = rest.splice(0, Math.min(MOST_TEACHING, Math.floor(rest.length / 6))).map(firstOf);
  const tune = rest.splice(0, Math.min(mostTuned, Math.floor(rest.length / 2))).map(firstOf);
  const marks = await marksOf([...teach, ...tune, ...corrections]);
  async function unused(): Promise<Document[]> {
    const marked = await markedAmong(all, [...readLedger(folder).used, ...marks], answerOf);
    return rest.filter((group) => !group.some((document) => marked.has(document))).map(firstOf);
  }

  const copies = `The ${plural(all.length, "document")} form ${plural(groups.length, "group")} of near copies, and only one document of each group chooses or confirms.`;
  return {
    teach,
    tune,
    marks,
    corrections,
    all: [...given, ...corrections],
    poolWithout(confirming) {
      const hashes = new Set([...tune, ...confirming].map(hashOf));
      return [
        ...corrections,
        ...groups.filter((group) => !group.some((document) => hashes.has(hashOf(document)))).flat(),
      ];
    },
    traps: [],
    seeds: [],
    longest: rest
      .map(firstOf)
      .sort((a, b) => b.text.length - a.text.length)
      .slice(0, LONGEST_KEPT),
    warnings: groups.length < all.length ? [copies] : [],
    countUnused: async () => (await unused()).length,
    async draw(_id, docs) {
      const cases = (await unused()).slice(0, docs);
      if (cases.length === 0) throw noneFresh(folder);
      return { seed, cases, marks: await marksOf(cases) };
    },
    drawAgain({ documents }) {
      const byHash = new Map(all.toReversed().map((document) => [hashOf(document), document]));
      const cases = documents.flatMap((hash) => byHash.get(hash) ?? []);
      return cases.length > 0 && cases.length === documents.length ? { seed, cases } : undefined;
    },
  };
}

/**
 * Used documents cannot confirm, so they teach and tune first, which saves the fresh ones. They come in the order of
 * their first use, so that a search which has recorded its documents gets the same ones when it goes on.
 */
function usedFirst(groups: Document[][], used: readonly string[], marked: ReadonlySet<Document>): Document[][] {
  const places = new Map(used.map((mark, place) => [hashIn(mark), place] as const).reverse());
  const last = used.length + 1;
  const placeOf = (document: Document): number =>
    places.get(hashOf(document)) ?? (marked.has(document) ? used.length : last);
  return groups
    .map((group) => ({ group, place: group.reduce((first, document) => Math.min(first, placeOf(document)), last) }))
    .sort((a, b) => a.place - b.place)
    .map(({ group }) => group);
}

/** Takes up to `count` documents whose text is not yet in `taken`, and adds them to it. */
function takeUnseen(documents: Iterable<Document>, count: number, taken: Set<string>): Document[] {
  const found: Document[] = [];
  for (const document of documents) {
    if (found.length >= count) break;
    if (taken.size < taken.add(hashOf(document)).size) found.push(document);
  }
  return found;
}

function splitGenerated(owner: Documented, { traps }: DocumentSource, settings: OptimizeSettings): DocumentSplit {
  const taken = new Set<string>();
  const seedFor = (...use: string[]): number => randomFor(settings.seed, ...use).int(1, LARGEST_SEED);
  function* drawn(seed: number, count: number): Generator<Document> {
    const own = documentSource(owner, { ...settings, seed });
    for (const id of oneTo(MOST_DRAWS * count)) yield own.get(id);
  }
  let pool: Document[] | undefined;
  function holdout(id: string, docs: number): Holdout {
    const seed = seedFor("confirm", id);
    const cases = takeUnseen(drawn(seed, docs), docs, new Set(taken));
    if (cases.length === 0)
      throw new SetupError("The generator makes no text that the search has not seen. Lower --tune.");
    // Where the generator repeats no text, the confirmation is an ordinary run of its seed.
    return cases.at(-1)?.id === docs && cases.length === docs ? { seed } : { seed, cases };
  }

  const tune = takeUnseen(drawn(seedFor("tune"), settings.tune), settings.tune, taken);
  const teach = takeUnseen(drawn(seedFor("teach"), MOST_TEACHING), MOST_TEACHING, taken);
  return {
    // A call's seed follows from its document's number, so `teach` and `tune` must not share a number.
    teach: teach.map((document) => ({ ...document, id: document.id + LIMITS.docs })),
    tune,
    corrections: [],
    all: [],
    poolWithout(confirming) {
      pool ??= takeUnseen(drawn(seedFor("teach"), GENERATED_POOL), GENERATED_POOL, new Set(tune.map(hashOf)));
      const hashes = new Set(confirming.map(hashOf));
      return pool.filter((document) => !hashes.has(hashOf(document)));
    },
    longest: [],
    traps,
    seeds: [seedFor("tune"), seedFor("teach")],
    warnings: [],
    marks: [...teach, ...tune].map(hashOf),
    countUnused: async () => undefined,
    draw: async (id, docs) => ({ ...holdout(id, docs), marks: [] }),
    drawAgain: ({ id }, docs) => holdout(id, docs),
  };
}
