// The labels of one row, as they take part in a comparison.
import { isRecord, jsonText, valueAt } from "../../base/json.js";
import { count } from "../../base/lists.js";
import { kindOf, Label, mapParts } from "../../step/labels/label.js";
import { type Listed, MissingLabel } from "../document.js";
import { ambiguity } from "./cell-types.js";
import { nameKey } from "./names.js";
import { quoted } from "./row.js";

/** Each label that may be more than text, by its column. An ambiguous one has its text as its value. */
export function labelsOf({ text: document, truth, row }: Listed): Map<string, Label> {
  if (!row?.labels || !isRecord(truth)) return new Map();
  const labels = Object.entries(row.labels).map(([column, cell]): [string, Label] => {
    const flaw = row.flaws && Object.hasOwn(row.flaws, column) ? row.flaws[column] : undefined;
    const refuse = (readings: readonly unknown[]): never => {
      const unfit = `${quoted(cell.typed)} cannot be read as the answer needs it. Correct it`;
      const why = readings.length > 1 ? ambiguity(cell.typed, readings) : (flaw ?? unfit);
      throw new MissingLabel(row.place, column, why);
    };
    const isInDoubt = flaw !== undefined;
    return [column, new Label(isInDoubt ? cell.typed : truth[column], { cell, document, isInDoubt, refuse })];
  });
  return new Map(labels);
}

/** The typed text of each label whose value does not show it, as 3.1 does not show "3.10". Undefined if there are none. */
export function typedLabelsOf({ truth, row }: Listed): Record<string, string> | undefined {
  const hidden = Object.entries(row?.labels ?? {}).flatMap(([column, { typed }]) => {
    const value = valueAt(truth, [column]);
    return typed === value || typed === jsonText(value) ? [] : [[column, typed]];
  });
  return hidden.length > 0 ? Object.fromEntries(hidden) : undefined;
}

/**
 * Chooses among labels with the same value: the one whose column is named like `key`, or else any if they all mean the
 * same.
 */
export function labelFor(key: string | number, alike: readonly [column: string, label: Label][]): Label | undefined {
  const named = alike.find(([column]) => nameKey(column) === nameKey(String(key)));
  const meanings = new Set(alike.map(([, { source }]) => JSON.stringify(source.cell.readings)));
  return (named ?? (meanings.size === 1 ? alike[0] : undefined))?.[1];
}

/**
 * Puts labels back into a parsed right answer, so that their other spellings count as right too. They are found by
 * value, since a later step hands a date on in the form that an earlier step gave it.
 */
export function withSpellings(answer: unknown, document: Listed): unknown {
  const labels = [...labelsOf(document)];
  if (labels.length === 0) return answer;
  const spelled = (value: unknown, key: string | number): unknown => {
    if (value instanceof Label) return value;
    if (typeof value === "object" && value !== null) return mapParts(value, spelled);
    const holding = labels.filter(([, { source }]) => {
      const { typed, readings, spellings = [] } = source.cell;
      const isOnlyReading = readings.includes(value) && count(readings, (one) => kindOf(one) === kindOf(value)) === 1;
      return value === typed || isOnlyReading || spellings.some((spelling) => spelling === value);
    });
    const source = labelFor(key, holding)?.source;
    if (!source) return value;
    if (typeof value !== "string") return new Label(value, source);
    const { typed, readings, spellings = [] } = source.cell;
    // Where a schema asks for text, a code such as 10115 is no spreadsheet's count of days.
    const kept = source.isInDoubt ? readings : readings.filter((reading) => typeof reading !== "string");
    return new Label(value, { ...source, cell: { typed: value, readings: kept, spellings: [typed, ...spellings] } });
  };
  return spelled(answer, "");
}
