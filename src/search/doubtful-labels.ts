import type { NearIndex, Neighbour } from "../answer/pool/near-index.js";
import { nearIndex } from "../answer/pool/near-index.js";
import { areCopied, standsIn } from "../base/in-text.js";
import { asJson, sameJson } from "../base/json.js";
import { count, inTurn } from "../base/lists.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import { answerHash } from "../base/near-copies/groups.js";
import type { Document } from "../documents/document.js";

// Labels that are worth a second look. They are only listed: none is changed, or left out of a rate.

export interface DoubtfulLabel {
  id: string;
  field: string;
  label: unknown;
  reason: "not_in_text" | "clash";
  /** The similar document, with its other label. */
  other?: { id: string; label: unknown };
}

/** Each row is held against all the others, so only so many are looked at. */
const MOST_ROWS = 5000;
const ALIKE = 0.85;

export async function doubtfulLabels(
  documents: readonly Document[],
  answerOf: AnswerOf<Document>,
): Promise<DoubtfulLabel[]> {
  const rows = await inTurn(documents.toSorted((a, b) => a.id - b.id).slice(0, MOST_ROWS), async (document) => ({
    id: document.name ?? String(document.id),
    text: document.text,
    answer: Object(asJson(await answerOf(document))),
  }));
  let find: NearIndex | undefined;
  return [...new Set(rows.flatMap(({ answer }) => Object.keys(answer)))].flatMap((field): DoubtfulLabel[] => {
    const labels = rows
      .map((row) => ({ ...row, value: row.answer[field] }))
      .filter(({ value }) => ["string", "number", "boolean"].includes(typeof value));
    const isChoice =
      4 * new Set(labels.map(({ value }) => value)).size <= labels.length &&
      labels.every(({ value }) => typeof value !== "number");
    if (areCopied(labels)) {
      return labels
        .filter(({ value, text }) => !standsIn(value, text))
        .map(({ id, value }) => ({ id, field, label: value, reason: "not_in_text" }));
    }
    if (!isChoice) return [];
    const nearest = find ?? nearIndex(rows.map(({ text }) => text));
    find = nearest;
    return rows.flatMap(({ id, text, answer }, at) => {
      const clashes = ({ index, likeness }: Neighbour): boolean =>
        index > at && likeness >= ALIKE && !sameJson(rows[index]?.answer[field], answer[field]);
      const other = rows[nearest(text, 4).find(clashes)?.index ?? -1];
      return other
        ? { id, field, label: answer[field], reason: "clash", other: { id: other.id, label: other.answer[field] } }
        : [];
    });
  });
}

/** How many documents pass if each simply takes the labels of the most similar row, with no model. */
export async function passedByNearestRow(
  documents: readonly Document[],
  pool: readonly Document[],
  answerOf: AnswerOf<Document>,
): Promise<number> {
  const find = nearIndex(pool.map(({ text }) => text));
  const passes = await inTurn(documents, async (document) => {
    const nearest = pool[find(document.text, 1)[0]?.index ?? -1];
    return nearest && answerHash(await answerOf(nearest)) === answerHash(await answerOf(document));
  });
  return count(passes, Boolean);
}
