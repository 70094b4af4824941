import { SetupError } from "../base/errors.js";
import { asJson, fingerprint, isRecord, textHash } from "../base/json.js";
import { oneTo, present } from "../base/lists.js";
import { randomFor } from "../base/random.js";
import { listed, plural } from "../base/words.js";
import { ChainError, onDocument, ownCode } from "../step/user-code.js";
import { readDataSet } from "./data-set/labels.js";
import { typedLabelsOf } from "./data-set/row-labels.js";
import type { Case, Documented } from "./definition.js";
import type { Document, Listed } from "./document.js";
import { isFolder, readDocumentFolder } from "./folder.js";
import { DEFAULT_DOCS, type DocumentSettings } from "./settings.js";

export interface DocumentSource {
  traps: string[];
  hard: boolean;
  items: number | null;
  /** How many there are. Undefined if they are generated. */
  size: number | undefined;
  /** A hash of the documents. Null if they are generated. */
  hash: string | null;
  /** The names of the user's documents that are left out, because they taught the set-up. */
  setAside: string[];
  /** The documents, unless they are generated. */
  list?: readonly Listed[];
  /** Where not simply the first are taken: how they were chosen, their numbers in the order of taking, and how many to take. */
  chosen?: { by: "sample" | "ids" | "failures"; numbers: number[]; count: number };
  get(id: number): Document;
}

export const hasOwnDocuments = ({ definition }: Documented): boolean =>
  Boolean(definition.generate ?? definition.cases);

/** For what has no labelled document at hand, as `apply` has not. */
export function requireOwnDocuments(chain: Documented, what: string): void {
  if (hasOwnDocuments(chain)) return;
  throw new SetupError(
    `${chain.definition.name} has neither generate() nor cases to take ${what} from. Measure it with "run --documents", and give --setup the set-up that the run writes.`,
  );
}

/**
 * A chain that has no documents of its own takes these for its cases. Its sample is the one with the lowest hash, so
 * that it stays the same when rows are moved.
 */
export function withCases<Own extends Documented>(chain: Own, documents: readonly Listed[] | undefined): Own {
  if (hasOwnDocuments(chain) || !documents) return chain;
  const hashed = documents.map((document) => ({ document, hash: textHash(document.text) }));
  const cases = hashed.sort((a, b) => (a.hash > b.hash ? -1 : 1)).map(({ document }) => document);
  return { ...chain, definition: { ...chain.definition, cases } };
}

/** A document that is the same for every run of the chain. From a generator it has an id that no run grades. Another seed gives another. */
export function sampleDocumentOf(chain: Documented, seed = 0): Document {
  const { cases } = chain.definition;
  return cases?.length ? listedCase(cases, cases.length - seed) : generated(chain, 0, { seed, traps: [] });
}

/** What `--documents` names, or else the chain's list. Undefined if they are generated. */
export function listedDocuments(chain: Documented, settings: DocumentSettings): readonly Listed[] | undefined {
  const { documents: path } = settings;
  const { name, cases, truthFile } = chain.definition;
  if (path !== undefined && !isFolder(path)) return readDataSet(path, settings, truthFile);
  refuseColumns(settings);
  if (path !== undefined) return readDocumentFolder(path, truthFile, settings.encoding);
  if (hasOwnDocuments(chain)) return cases;
  throw new SetupError(
    `${name} has neither generate() nor cases, so it needs labelled documents. Add --documents PATH.`,
  );
}

export function refuseColumns({ text, id }: Pick<DocumentSettings, "text" | "id">): void {
  if ((text ?? id) === undefined) return;
  throw new SetupError("--text and --id name the columns of a file. Give --documents one, or leave them out.");
}

/** A listed document that `isTaught` holds for is left out. */
export function documentSource(
  chain: Documented,
  settings: DocumentSettings,
  isTaught?: (text: string) => boolean,
  all = listedDocuments(chain, settings),
): DocumentSource {
  return all ? listedSource(all, settings, isTaught) : generatedSource(chain, settings);
}

function listedSource(
  all: readonly Listed[],
  { hard, traps, items, documents: path }: DocumentSettings,
  isTaught?: (text: string) => boolean,
): DocumentSource {
  const flag = (hard && "--hard") || (traps.length > 0 && "--traps") || (items !== undefined && "--items");
  if (flag) {
    throw new SetupError(
      `${flag} shapes generated documents, but these come from ${path ?? "the chain's list"}. Leave it out.`,
    );
  }
  const leftOut = new Set(isTaught && all.filter((entry) => isTaught(String(entry?.text))));
  const list = all.filter((entry) => !leftOut.has(entry));
  if (list.length === 0) {
    throw new SetupError(
      "Every one of these documents taught the set-up, as its example does, or is a near copy of one that did, so none is left to grade. Add others.",
    );
  }
  return {
    ...{ traps: [], hard: false, items: null, size: list.length },
    list: list.every((entry, index) => entry === all[index]) ? list : keyedByPlace(all, leftOut),
    // Where a row stands in its file, and what that file is called, is no part of the document. How a label is typed is.
    hash: fingerprint(list.map((entry) => (entry?.row ? { ...entry, row: typedLabelsOf(entry) } : entry))),
    setAside: path === undefined ? [] : [...leftOut].flatMap(({ name }) => name ?? []),
    get: (id) => listedCase(list, id),
  };
}

/** Leaving cases out moves the later ones up, so each keeps its former number to pair by. */
function keyedByPlace(all: readonly Listed[], leftOut: ReadonlySet<Listed>): Listed[] {
  return all.flatMap((entry, index) =>
    leftOut.has(entry) ? [] : entry.name === undefined ? { ...entry, key: String(index + 1) } : entry,
  );
}

function generatedSource(chain: Documented, settings: DocumentSettings): DocumentSource {
  const { seed, items } = settings;
  const { traps: known = [], hardTraps = known, name } = chain.definition;
  const unknown = settings.traps.find((trap) => !known.includes(trap));
  if (unknown !== undefined) {
    throw new SetupError(`--traps: chain ${name} has no trap "${unknown}". It has ${listed(known) || "none"}.`);
  }
  if (settings.hard && hardTraps.length === 0) {
    throw new SetupError(`--hard: chain ${name} declares no traps. Leave it out.`);
  }
  const traps = known.filter((trap) => settings.traps.includes(trap) || (settings.hard && hardTraps.includes(trap)));
  const hard = hardTraps.length > 0 && hardTraps.every((trap) => traps.includes(trap));
  return {
    ...{ traps, hard, items: items ?? null, size: undefined, hash: null, setAside: [] },
    get: (id) => generated(chain, id, { seed, traps, items }),
  };
}

/** How many documents to take: those that were chosen, all of a list, or the default of a generator. */
export function countOf({ size, chosen }: DocumentSource, docs: number | undefined): number {
  if (docs !== undefined && size !== undefined && docs > size) {
    throw new SetupError(
      `--docs is ${docs}, but there ${size === 1 ? "is" : "are"} only ${plural(size, "document")}. Leave it out to take them all.`,
    );
  }
  return docs ?? chosen?.count ?? size ?? DEFAULT_DOCS;
}

/** The numbers of the first `docs` documents that a run takes. */
export const numbersOf = ({ chosen }: DocumentSource, docs: number): number[] =>
  chosen?.numbers.slice(0, docs) ?? oneTo(docs);

/** What a document is known by, in this run and in another. */
export function keyOf({ list }: DocumentSource, id: number): string {
  const entry = list?.[id - 1];
  return entry?.key ?? entry?.name ?? String(id);
}

function listedCase(cases: readonly Listed[], id: number): Document {
  const entry = present(cases[id - 1], `document ${id}`);
  return { ...checked(entry, id), name: entry.name, row: entry.row };
}

function generated(
  chain: Documented,
  id: number,
  { seed, traps, items }: Pick<DocumentSettings, "seed" | "traps" | "items">,
): Document {
  const generate = ownCode("generate()", present(chain.definition.generate, "generator"));
  try {
    return checked(generate({ id, random: randomFor(seed, id), traps, items }), id);
  } catch (error) {
    // A generator may refuse its options in its own words.
    throw error instanceof ChainError && error.cause instanceof SetupError ? error.cause : onDocument(id, error);
  }
}

/** The truth goes through JSON here, so that the grader sees exactly what the log will hold. */
function checked(entry: Case, id: number): Document {
  if (!isRecord(entry) || typeof entry.text !== "string" || entry.truth === undefined) {
    throw new ChainError("a document must be { text, truth }, where text is a string.", { document: id });
  }
  return { id, text: entry.text, truth: ownCode("writing the truth as JSON", asJson)(entry.truth) };
}
