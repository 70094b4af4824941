import { SetupError } from "../base/errors.js";
import { asJson, fingerprint, isRecord } from "../base/json.js";
import { present } from "../base/lists.js";
import { randomFor } from "../base/random.js";
import { listed, plural } from "../base/words.js";
import { ChainError, onDocument, ownCode } from "../chain/chain-error.js";
import type { Case, Chain } from "../chain/define-chain.js";
import { readDocumentFolder } from "./folder.js";
import { DEFAULT_DOCS, type DocumentSettings } from "./settings.js";

export interface Document extends Case {
  id: number;
  /** Its file's name, if it came from a folder. */
  name?: string;
}

export interface DocumentSource {
  traps: string[];
  hard: boolean;
  items: number | null;
  /** How many there are. Undefined if they are generated. */
  size: number | undefined;
  /** A hash of the documents. Null if they are generated. */
  hash: string | null;
  /** The names of a folder's documents that are left out, because they taught the set-up. */
  setAside: string[];
  get(id: number): Document;
}

/** A document that is the same for every run of the chain. From a generator it has an id that no run grades. */
export function sampleDocumentOf(chain: Chain, seed = 0): Document {
  const { cases } = chain.definition;
  return cases ? listedCase(cases, cases.length) : generated(chain, 0, { seed, traps: [] });
}

/** A listed document that `isTaught` holds for is left out. */
export function documentSource(
  chain: Chain,
  settings: DocumentSettings,
  isTaught?: (text: string) => boolean,
): DocumentSource {
  const { seed, items, documents: folder } = settings;
  const all: readonly (Case & { name?: string })[] | undefined =
    folder === undefined ? chain.definition.cases : readDocumentFolder(folder, chain);
  if (all) {
    const isLeftOut = (entry: Case): boolean => isTaught?.(String(entry?.text)) ?? false;
    const list = all.filter((entry) => !isLeftOut(entry));
    const flag =
      (settings.hard && "--hard") || (settings.traps.length > 0 && "--traps") || (items !== undefined && "--items");
    if (flag) {
      throw new SetupError(
        `${flag} shapes generated documents, but these come from ${folder ?? "the chain's list"}. Leave it out.`,
      );
    }
    if (list.length === 0) {
      throw new SetupError(
        "Every one of these documents taught the set-up, as its example does, so none is left to grade. Add others.",
      );
    }
    const setAside = folder === undefined ? [] : all.filter(isLeftOut).flatMap(({ name }) => name ?? []);
    return {
      traps: [],
      hard: false,
      items: null,
      size: list.length,
      hash: fingerprint(list),
      setAside,
      get: (id) => listedCase(list, id),
    };
  }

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
    traps,
    hard,
    items: items ?? null,
    size: undefined,
    hash: null,
    setAside: [],
    get: (id) => generated(chain, id, { seed, traps, items }),
  };
}

/** How many documents to take: all of a list, or the default of a generator. */
export function countOf({ size }: DocumentSource, docs: number | undefined): number {
  if (docs !== undefined && size !== undefined && docs > size) {
    throw new SetupError(
      `--docs is ${docs}, but there ${size === 1 ? "is" : "are"} only ${plural(size, "document")}. Leave it out to take them all.`,
    );
  }
  return docs ?? size ?? DEFAULT_DOCS;
}

function listedCase(cases: readonly (Case & { name?: string })[], id: number): Document {
  const entry = present(cases[id - 1], `document ${id}`);
  return { ...checked(entry, id), name: entry.name };
}

function generated(
  chain: Chain,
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

/** Equal for a hard document and its clean twin. */
export function pairKeyOf({ definition }: Chain, { truth }: Case): string {
  const { trapKeys = [] } = definition;
  return fingerprint(
    isRecord(truth) ? Object.fromEntries(Object.entries(truth).filter(([key]) => !trapKeys.includes(key))) : truth,
  );
}
