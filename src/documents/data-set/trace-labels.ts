// The user's `expect` gets plain values, so that it can add and compare them, and 3.1 does not show that it was typed as
// 3.10. So `expect` is run again with the typed text in a label's place. Where that text comes out, it hands the label on.
import type { Eventual } from "../../base/eventual.js";
import { isRecord, jsonText, sameJson } from "../../base/json.js";
import { isPlainRecord, Label, mapParts, RowTruth } from "../../step/labels/label.js";
import { type Listed, truthOf } from "../document.js";
import { labelFor, labelsOf } from "./row-labels.js";

type StandIns = Record<string, unknown>;
type Expect = (truth: unknown) => Eventual<unknown>;

/** One run of `expect`. */
interface Outcome {
  standIns: StandIns;
  /** The columns that it asked for. */
  read: Set<string>;
  returned?: unknown;
  failure?: { error: unknown };
}

/** The truth to give to `consult`. */
export function truthForExpect(document: Listed): unknown {
  const labels = labelsOf(document);
  return labels.size > 0 ? new RowTruth((expect) => traceLabels(document, labels, expect)) : truthOf(document);
}

async function traceLabels(document: Listed, labels: Map<string, Label>, expect: Expect): Promise<unknown> {
  const run = async (standIns: StandIns): Promise<Outcome> => {
    // Under a truthFile the truth is a plain object, which does not tell what is read of it.
    const read = new Set(document.row?.flaws ? [] : labels.keys());
    const truth = truthOf(document, standIns, read);
    // Where the row itself is handed back, each of its labels is in its place.
    const withRow = (value: unknown): unknown =>
      value === truth && document.row?.flaws ? truthOf(document, Object.fromEntries(labels)) : mapParts(value, withRow);
    try {
      return { standIns, read, returned: withRow(await expect(truth)) };
    } catch (error) {
      return { standIns, read, failure: { error } };
    }
  };
  const first = await firstOutcome(labels, run);
  let marked = first.returned;
  const plain: [string, Label][] = [];
  for (const [column, label] of labels) {
    if (!first.read.has(column)) continue;
    const { typed } = label.source.cell;
    const runWith = (standIn: unknown): Promise<Outcome> => run({ ...first.standIns, [column]: standIn });
    if (label.source.isInDoubt) await refuseGuess(label, first.returned, runWith);
    if (Object.hasOwn(first.standIns, column)) plain.push([column, new Label(typed, label.source)]);
    else if (typed === label.value || typed === jsonText(label.value)) plain.push([column, label]);
    else marked = markWhereTyped(marked, (await runWith(typed)).returned, label);
  }
  return markByValue(marked, plain);
}

const isTypeError = (error: unknown): boolean => Object(error).cause instanceof TypeError;

/** A label that is in doubt is given as text, and so is one that `expect` calls a method of text on, as in `total.trim()`. */
async function firstOutcome(
  labels: Map<string, Label>,
  run: (standIns: StandIns) => Promise<Outcome>,
): Promise<Outcome> {
  const inDoubt = [...labels].filter(([, { source }]) => source.isInDoubt);
  let outcome = await run(Object.fromEntries(inDoubt.map(([column, { value }]) => [column, value])));
  while (outcome.failure) {
    const { standIns, read, failure } = outcome;
    let next: Outcome | undefined;
    for (const [column, { source }] of isTypeError(failure.error) ? labels : []) {
      if (next || !read.has(column) || Object.hasOwn(standIns, column)) continue;
      const tried = await run({ ...standIns, [column]: source.cell.typed });
      // Text was what it lacked only if it gets further with it.
      if (String(tried.failure?.error) !== String(failure.error)) next = tried;
    }
    if (next) outcome = next;
    else return inDoubt.find(([column]) => read.has(column))?.[1].source.refuse([]) ?? Promise.reject(failure.error);
  }
  return outcome;
}

/** Values on both sides of any test that `expect` may put to a label. */
const PROBES = [false, true, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

/** A label that is in doubt may be handed on or read as text. Nothing else in the answer may rest on what it means. */
async function refuseGuess(
  { source }: Label,
  returned: unknown,
  runWith: (standIn: unknown) => Promise<Outcome>,
): Promise<void> {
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

/** `value`, with the part of `other` wherever it holds `typed`. */
function replaced(value: unknown, other: unknown, typed: string): unknown {
  return value === typed ? other : mapParts(value, (part, key) => replaced(part, Object(other)[key], typed));
}

/** Puts the label wherever one run gave its value, and the `other` its typed text. */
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

/** A label whose value shows how it was typed needs no second run. */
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
