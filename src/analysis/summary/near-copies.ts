import { groupBy, sum } from "../../base/lists.js";
import { type AnsweredText, answerHash, groupNearCopies } from "../../base/near-copies/groups.js";
import { wordingOf } from "../../base/near-copies/wording.js";

interface GroupedDocument {
  id: number;
  text: string;
  /** The right last answer. */
  expected?: unknown;
}

export interface Grouping {
  /** A document without copies is a group too. */
  groups: number;
  /** Intervals divide the number of documents by this. */
  designEffect: number;
}

/** The near copies among a log's documents. They pass and fail together, so each group is one sampling unit. */
export class NearCopies {
  private readonly documents = new Map<number, GroupedDocument & { compared?: AnsweredText }>();
  /** Worked out when first asked for, since many commands need no interval. */
  private groups: Map<number, number> | undefined;

  add({ id, text, expected }: GroupedDocument): void {
    this.documents.set(id, { id, text, expected });
    this.groups = undefined;
  }

  /** A number that a document shares with its near copies, and with no other. */
  groupOf(id: number): number {
    this.groups ??= this.findGroups();
    return this.groups.get(id) ?? id;
  }

  /** Merges the items of the documents in each group, such as their trials. */
  pooled<Case>(byDocument: ReadonlyMap<number, readonly Case[]>): Case[][] {
    const groups = groupBy(byDocument, ([id]) => this.groupOf(id));
    return [...groups.values()].map((members) => members.flatMap(([, cases]) => cases));
  }

  /** Null if none of these documents is a near copy of another. */
  among(ids: readonly number[]): Grouping | null {
    const groups = groupBy(ids, (id) => this.groupOf(id));
    return groups.size < ids.length ? { groups: groups.size, designEffect: designEffectOf(groups.values()) } : null;
  }

  private findGroups(): Map<number, number> {
    const items = [...this.documents.values()].map((document) => {
      document.compared ??= { wording: wordingOf(document.text), answer: answerHash(document.expected) };
      return { id: document.id, ...document.compared };
    });
    return new Map(groupNearCopies(items).flatMap((group) => group.map(({ id }) => [id, group[0]?.id ?? id])));
  }
}

/** Kish's (1965) design effect, for groups whose members all end alike. */
export function designEffectOf(groups: Iterable<readonly unknown[]>): number {
  const sizes = [...groups].map(({ length }) => length);
  return sizes.length === 0 ? 1 : sum(sizes, (size) => size ** 2) / sum(sizes, (size) => size);
}

/** The whole number of independent documents that these are worth, as an exact interval needs it. */
export const effectiveSize = (documents: number, designEffect: number): number =>
  // The small addition keeps a whole quotient from being rounded down to the number below it.
  Math.floor(documents / designEffect + 1e-9);
