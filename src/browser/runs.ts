// The runs in view, and their documents side by side.
import { LIMITS } from "../base/limits.js";
import type { ExplorerData, GridRow, GridRun } from "../report/html/explorer-data.js";
import type { View } from "../report/page/view.js";

export const LETTERS = ["A", "B"];

/** The indexes of the run in view and of the one beside it, if any. */
export function runsIn({ run, beside }: View, data: ExplorerData): number[] {
  const first = data.runs[Number(run) - 1] ? Number(run) - 1 : 0;
  const second = beside === undefined ? data.beside : Number(beside) - 1;
  return second !== null && data.runs[first]?.partners.includes(second) ? [first, second] : [first];
}

/** The runs at these indexes. The second's documents get the first's numbers, and those that it alone has come after. */
export function runsAt([first = 0, second]: readonly number[], { runs }: ExplorerData): GridRun[] {
  const [own, other] = [runs[first], runs[second ?? -1]];
  const twins = own?.twins[second ?? -1];
  const renumbered = (row: GridRow): GridRow => ({
    ...row,
    document: twins?.[row.document] ?? LIMITS.docs + row.document,
  });
  return [own ?? [], (other && twins ? { ...other, rows: other.rows.map(renumbered) } : other) ?? []].flat();
}

/** One trial of a document, in one of the runs in view. */
export interface Side {
  run: GridRun;
  row: GridRow;
  /** What the address calls its document: its own id, or its number where no id tells it apart. */
  doc: string;
  /** A or B, if there are two runs in view. */
  letter?: string;
}

/** Each try of a document, in every one of these runs that has it. */
export function sideBySide(runs: readonly GridRun[]): Side[][] {
  const tries = new Map<string, Side[]>();
  const docs = new Map<number, string>();
  const taken = new Set<string>();
  for (const [index, run] of runs.entries()) {
    for (const row of run.rows) {
      // Two runs can have different documents under one id.
      const doc = docs.get(row.document) ?? (row.name && !taken.has(row.name) ? row.name : String(row.document));
      docs.set(row.document, doc);
      taken.add(doc);
      const key = `${row.document}/${row.epoch}`;
      const side = { run, row, doc, letter: runs.length > 1 ? LETTERS[index] : undefined };
      tries.set(key, [...(tries.get(key) ?? []), side]);
    }
  }
  return [...tries.values()];
}

/** The try that an address names. A document's number in the run serves too, unless the ids are numbers themselves. */
export function tryAt(tries: readonly Side[][], { doc, epoch = "1" }: View): Side[] | undefined {
  const where = (holds: (side: Side) => boolean): Side[] | undefined =>
    tries.find(([side]) => side?.row.epoch === Number(epoch) && holds(side));
  return (
    where((side) => side.doc === doc) ??
    where((side) => side.row.document === Number(doc) && Number.isNaN(Number(side.doc)))
  );
}
