// The runs in view, and their documents side by side.
import { LIMITS } from "../base/limits.js";
import type { ExplorerData, GridRow, GridRun } from "../report/html/explorer-data.js";
import type { View } from "../report/view.js";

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

export interface Side {
  run: GridRun;
  row: GridRow;
}

/** Each try of a document, in every one of these runs that has it. */
export function sideBySide(runs: readonly GridRun[]): Side[][] {
  const tries = new Map<string, Side[]>();
  for (const run of runs) {
    for (const row of run.rows) {
      const key = `${row.document}/${row.epoch}`;
      tries.set(key, [...(tries.get(key) ?? []), { run, row }]);
    }
  }
  return [...tries.values()];
}
