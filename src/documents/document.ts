import { copyOf } from "../base/copy.js";
import { SetupError } from "../base/errors.js";
import { fingerprint, isRecord } from "../base/json.js";
import type { TypedCell } from "../step/labels/label.js";
import { ChainError } from "../step/user-code.js";
import { findName, nameKey } from "./data-set/names.js";
import type { Case, Documented } from "./definition.js";

/** A document as a folder, a data set or a chain's list has it. */
export interface Listed extends Case {
  /** Its own id: its file's name, or its row's id. */
  name?: string;
  /** The key that pairs it with the same document in another run: its id, or a hash of its text where rows have no ids. */
  key?: string;
  /** For a data set's row. */
  row?: {
    place: string;
    /** Each column that has no usable label in `truth`, with the reason. */
    flaws?: Record<string, string>;
    /** Each label that may be more than text, as it was typed. */
    labels?: Record<string, TypedCell>;
  };
}

export interface Document extends Listed {
  /** Its place among the documents, from 1, which seeds its calls. */
  id: number;
}

/** The user's code has asked a row for a label that it does not have. */
export class MissingLabel extends SetupError {
  /** The cell is empty, as opposed to holding something that cannot be read. */
  readonly isEmpty: boolean;

  constructor(place: string, column: string, flaw: string) {
    super(`${place}, column ${column}: ${flaw}.`);
    this.isEmpty = flaw === EMPTY_LABEL;
  }
}

export const EMPTY_LABEL =
  "the label is missing. Fill it in, or remove the row. If it may be empty, make it optional in truthFile";

/**
 * The truth as the user's code gets it. A data set's row is a proxy that accepts any spelling of a column's name, and
 * throws for a label that is missing or ambiguous. Otherwise `truth.paid === "yes"` would turn a missing label into a
 * wrong one. `standIns` replace some labels, and each column that is accessed is added to `read`.
 */
export function truthOf({ truth, row }: Listed, standIns: Record<string, unknown> = {}, read?: Set<string>): unknown {
  if (!row || !isRecord(truth)) return truth;
  if (!row.flaws) return copyOf({ ...truth, ...standIns });
  const flaws = Object.fromEntries(Object.entries(row.flaws).filter(([column]) => !Object.hasOwn(standIns, column)));
  const columnFor = (key: PropertyKey, among: object): string | undefined =>
    typeof key === "string" ? findName(Object.keys(among), key) : undefined;
  return new Proxy(copyOf({ ...truth, ...standIns }), {
    // Without a prototype, `copyOf` passes the proxy on instead of copying it.
    getPrototypeOf: () => null,
    has: (labels, key) => columnFor(key, labels) !== undefined,
    // A row that is spread, or handed back whole, must not drop its empty cells in silence.
    ownKeys: (labels) => [...Object.keys(labels), ...Object.keys(flaws)],
    getOwnPropertyDescriptor: (labels, key) =>
      Object.hasOwn(flaws, key)
        ? { enumerable: true, configurable: true }
        : Reflect.getOwnPropertyDescriptor(labels, key),
    get(labels, key) {
      const flawed = columnFor(key, flaws);
      if (flawed !== undefined) throw new MissingLabel(row.place, flawed, flaws[flawed] ?? EMPTY_LABEL);
      const column = columnFor(key, labels);
      if (column !== undefined) read?.add(column);
      return copyOf(Reflect.get(labels, column ?? key));
    },
  });
}

/** Adds the document, and its row if it has one, to a fault of the user's code. Any other error is passed on. */
export function faultOn({ id, name, row }: Document, error: unknown): unknown {
  if (!(error instanceof ChainError)) return error;
  if (error.cause instanceof MissingLabel) return error.cause;
  return new ChainError(error.fault, { cause: error.cause, document: row ? `${name} (${row.place})` : id });
}

/** A hash of the truth that is equal for a document with and without traps, and however a row's columns are spelled. */
export function pairKeyOf({ definition }: Documented, { truth, row }: Listed): string {
  const { trapKeys = [] } = definition;
  if (!isRecord(truth)) return fingerprint(truth);
  const kept = Object.entries(truth).filter(([key]) => !trapKeys.includes(key));
  return fingerprint(Object.fromEntries(row?.flaws ? kept.map(([key, value]) => [nameKey(key), value]) : kept));
}
