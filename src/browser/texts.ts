// A run's texts, which the page holds packed, and the search through them.
import type { GridRun, RowDetails } from "../report/html/explorer-data.js";
import type { View } from "../report/view.js";
import type { Side } from "./runs.js";

const unpacking = new Map<string, Promise<RowDetails[]>>();
const unpacked = new Map<string, RowDetails[]>();

function unpack(pack: string): Promise<RowDetails[]> {
  const read = async (): Promise<RowDetails[]> => {
    const bytes = Uint8Array.from(atob(pack), (byte) => byte.charCodeAt(0));
    const rows = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    unpacked.set(pack, rows);
    return rows;
  };
  const rows = unpacking.get(pack) ?? read();
  unpacking.set(pack, rows);
  return rows;
}

export async function detailsOf({ run, row }: Side): Promise<RowDetails | undefined> {
  const [pack, index] = row.details;
  return (await unpack(run.packs[pack] ?? ""))[index];
}

/** A search sees only what has been unpacked. */
export const unpackAll = (runs: readonly GridRun[]): Promise<unknown> =>
  Promise.all(runs.flatMap(({ packs }) => packs.map(unpack)));

/** The words as they were typed, in any case and with any spacing. */
export function patternOf(words: string | undefined): RegExp | undefined {
  const literal = words?.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? new RegExp(literal.replace(/\s+/g, "\\s+"), "i") : undefined;
}

export interface Search {
  inDocument(side: Side): boolean;
  atStep(side: Side, index: number): boolean;
}

export function searchFor({ q, in: where }: View): Search | undefined {
  const pattern = patternOf(q);
  if (!pattern) return undefined;
  const textsOf = ({ run, row }: Side) => unpacked.get(run.packs[row.details[0]] ?? "")?.[row.details[1]];
  return {
    inDocument: (side) => (where ?? "document") === "document" && pattern.test(textsOf(side)?.document ?? ""),
    atStep: (side, index) =>
      (textsOf(side)?.steps[index] ?? []).some(
        (block) =>
          block.kind === "verbatim" && block.said && (where ?? block.said) === block.said && pattern.test(block.text),
      ),
  };
}
