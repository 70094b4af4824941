// Finds where each label ends up in what the user's `expect` returns. `expect` gets plain values, so that it can add
// and compare them, but 3.1 no longer shows that it was typed as "3.10". So `expect` is run again with the typed text
// in place of the value. Wherever that text comes out, `expect` has handed the label on unchanged.

import type { Eventual } from "../../base/eventual.js";
import { isPlainRecord, isRecord, jsonText, sameJson } from "../../base/json.js";
import { Label, mapParts, RowTruth } from "../../step/labels/label.js";
import { type Listed, truthOf } from "../document.js";
import { labelFor, labelsOf } from "./row-labels.js";

type StandIns = Record<string, unknown>;
type Expect = (truth: unknown) => Eventual<unknown>;

/** One run of `expect`. */
interface ExpectRun {
  standIns: StandIns;
  /** The columns that it asked for. */
  read: Set<string>;
  returned?: unknown;
  failure?: { error: unknown };
}

type RunWith = (standIn: unknown) => Promise<ExpectRun>;

/** The truth to give to `consult`. */
export function truthForExpect(document: Listed): unknown {
  const labels = labelsOf(document);
  return labels.size > 0 ? new RowTruth((expect) => traceLabels(document, labels, expect)) : truthOf(document);
}

async function traceLabels(document: Listed, labels: Map<string, Label>, expect: Expect): Promise<unknown> {
  const run = async (standIns: StandIns): Promise<ExpectRun> => {
    // With a truthFile the truth is a plain object, which cannot record what is read. So every label counts as read.
    const read = new Set(document.row?.flaws ? [] : labels.keys());
    const truth = truthOf(document, standIns, read);
    // If `expect` returns the row itself, every label goes into its own column.
    const withRow = (value: unknown): unknown =>
      value === truth && document.row?.flaws ? truthOf(document, Object.fromEntries(labels)) : mapParts(value, withRow);
    try {
      return { standIns, read, returned: withRow(await expect(truth)) };
    } catch (error) {
      return { standIns, read, failure: { error } };
    }
  };
  const first = await firstWorkingRun(labels, run);
  let marked = first.returned;
  const plain: [string, Label][] = [];
  for (const [column, label] of labels) {
    if (!first.read.has(column)) continue;
    const { typed } = label.source.cell;
    const runWith: RunWith = (standIn) => run({ ...first.standIns, [column]: standIn });
    if (label.source.isInDoubt) await refuseGuess(label, first.returned, runWith);
    if (Object.hasOwn(first.standIns, column)) plain.push([column, new Label(typed, label.source)]);
    else if (typed === label.value || typed === jsonText(label.value)) plain.push([column, label]);
    else marked = markWhereTyped(marked, (await runWith(typed)).returned, label);
  }
  return markByValue(marked, plain);
}

const isTypeError = (error: unknown): boolean => Object(error).cause instanceof TypeError;

/**
 * The first run of `expect` that does not throw. An ambiguous label is given as text from the start. Another is given
 * as text if `expect` needs that, as in `total.trim()`.
 */
async function firstWorkingRun(
  labels: Map<string, Label>,
  run: (standIns: StandIns) => Promise<ExpectRun>,
): Promise<ExpectRun> {
  const inDoubt = [...labels].filter(([, { source }]) => source.isInDoubt);
  let outcome = await run(Object.fromEntries(inDoubt.map(([column, { value }]) => [column, value])));
  while (outcome.failure) {
    const { standIns, read, failure } = outcome;
    let next: ExpectRun | undefined;
    for (const [column, { source }] of isTypeError(failure.error) ? labels : []) {
      if (next || !read.has(column) || Object.hasOwn(standIns, column)) continue;
      const tried = await run({ ...standIns, [column]: source.cell.typed });
      // The label is kept as text only if that gets `expect` past its error.
      if (String(tried.failure?.error) !== String(failure.error)) next = tried;
    }
    if (next) outcome = next;
    else return inDoubt.find(([column]) => read.has(column))?.[1].source.refuse([]) ?? Promise.reject(failure.error);
  }
  return outcome;
}

/** Values on both sides of any test that `expect` may put to a label. */
const PROBES = [false, true, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

/**
 * Throws if the answer depends on what an ambiguous label means. `expect` may only hand such a label on, or use it as
 * text.
 */
async function refuseGuess({ source }: Label, returned: unknown, runWith: RunWith): Promise<void> {
  const { typed, readings } = source.cell;
  const known = readings.filter((reading) => reading !== null);
  const isShown = (value: unknown): boolean =>
    value === typed || ((Array.isArray(value) || isPlainRecord(value)) && Object.values(value).some(isShown));
  for (const standIn of known.length > 0 ? known : PROBES) {
    const other = await runWith(standIn);
    if (other.failure) continue;
    const isAccountedFor = known.length > 0 || isShown(returned);
    if (!isAccountedFor || !sameJson(replaced(returned, other.returned, typed), other.returned)) source.refuse([]);
  }
}

/** A copy of `value` in which each occurrence of `typed` is replaced by what `other` has at the same place. */
function replaced(value: unknown, other: unknown, typed: string): unknown {
  return value === typed ? other : mapParts(value, (part, key) => replaced(part, Object(other)[key], typed));
}

/** Puts the label wherever the first run returned its value, and the `other` run returned its typed text. */
function markWhereTyped(value: unknown, other: unknown, label: Label): unknown {
  if (value instanceof Label || other === undefined) return value;
  const { cell } = label.source;
  if (other === cell.typed && sameJson(value, label.value)) return label;
  if (typeof value !== "string" || typeof other !== "string" || typeof label.value !== "number") {
    return mapParts(value, (part, key) => markWhereTyped(part, Object(other)[key], label));
  }
  // `expect` has written the number as text, as in String(truth.version) or `v${truth.version}`.
  if (other.replaceAll(cell.typed, String(label.value)) !== value) return value;
  if (/^[\d.]+$/.test(cell.typed) && !cell.spellings) return other;
  // Here it has dropped only a currency's sign or a separator, which may be what was meant.
  const spellings = [...(cell.spellings ?? []), value];
  return other === cell.typed ? new Label(value, { ...label.source, cell: { ...cell, spellings } }) : value;
}

/** Puts labels in by their values. That is enough for a label whose value shows how it was typed. */
function markByValue(returned: unknown, labels: readonly [string, Label][]): unknown {
  const mark = (value: unknown, key: string | number): unknown => {
    if (value instanceof Label || value === undefined) return value;
    const isComparable = !isRecord(value) || isPlainRecord(value);
    const holding = labels.filter(
      ([, label]) => isComparable && typeof value === typeof label.value && sameJson(value, label.value),
    );
    return labelFor(key, holding) ?? mapParts(value, mark);
  };
  return mark(returned, "");
}
