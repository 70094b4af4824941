import type { SheetFields } from "../../answer/setup/fields.js";
import { jsonText } from "../../base/json.js";
import { clip, plural } from "../../base/words.js";
import { figure, givenPercent } from "../page/figures.js";
import type { Block } from "../page/page.js";
import { code, paragraph, strong, table, when } from "../page/page.js";

// What `optimize` says of the user's data: its fields, its doubtful labels, and which answers can be accepted.

interface ReviewFacts {
  maxError: number;
  accepted: number;
  wrong: number;
  tried?: { accepted: number; wrong: number; documentsNeeded: number | null };
}

interface DoubtFacts {
  id: string;
  field: string;
  label: unknown;
  other?: { id: string; label: unknown };
}

export function reviewWords(review: ReviewFacts | null, documents: number): Block {
  if (!review) return paragraph();
  const { maxError, accepted, wrong, tried } = review;
  if (!tried) {
    return paragraph(
      strong(
        `${figure(accepted)} of ${plural(documents, "fresh document")} would be accepted without review, and ${figure(wrong)} of those ${wrong === 1 ? "is" : "are"} wrong.`,
      ),
      `With 95% confidence, at most ${givenPercent(maxError)} of the accepted answers are wrong, on documents like these. apply marks the rest for review.`,
    );
  }
  return paragraph(
    strong(`No threshold shows an error of at most ${givenPercent(maxError)}, so apply marks every answer for review.`),
    `The most promising one accepted ${figure(tried.accepted)} of ${plural(documents, "fresh document")}, with ${figure(tried.wrong)} wrong.`,
    tried.documentsNeeded === null
      ? "More labels would not show it at that rate. Allow a larger --max-error, or add a larger model."
      : `At that rate, about ${figure(tried.documentsNeeded)} fresh labelled documents would show it. Add new ones, and give --docs that number.`,
  );
}

export function fieldsTable(fields: SheetFields = {}): Block {
  const rows = Object.entries(fields).map(([key, { type, values, copied, optional }]) => [
    code(key),
    [
      values ? `a choice among ${plural(values.length, "value")}` : type,
      copied && "copied from the text",
      optional && "null where its cell is empty",
    ]
      .filter(Boolean)
      .join(", "),
  ]);
  return table(["Field", "Is read as"], rows);
}

export function doubtfulSection(labels: readonly DoubtFacts[], most: number): Block[] {
  const shown = (label: unknown): string => clip(jsonText(label), 60);
  const rows = labels
    .slice(0, most)
    .map(({ id, field, label, other }) => [
      id,
      code(field),
      shown(label),
      other ? `the similar ${other.id} has ${shown(other.label)}` : "it is not in the text",
    ]);
  return when(
    labels.length > 0,
    paragraph(
      `${plural(labels.length, "label")} may be wrong. They are graded as they stand.`,
      labels.length > most && `These are the first ${most}, and --json has them all.`,
    ),
    table(["Document", "Field", "Label", "Why"], rows),
  );
}
