// A run's texts, which the page holds packed, and the search through them.
import type { Detail, GridRun, RowDetails } from "../report/html/explorer-data.js";
import type { Said } from "../report/page/page.js";
import type { View } from "../report/page/view.js";
import type { Side } from "./runs.js";

const unpacking = new Map<string, Promise<RowDetails[]>>();
const unpacked = new Map<string, RowDetails[]>();

function unpack(pack: string): Promise<RowDetails[]> {
  const read = async (): Promise<RowDetails[]> => {
    const binary = atob(pack);
    // `Uint8Array.from` with a function is several times slower.
    const bytes = new Uint8Array(binary.length).map((_zero, at) => binary.charCodeAt(at));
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

/** The words of the search, in any case and with any spacing. Undefined if the search leaves out this kind of text. */
export function patternIn(kind: Said | "document", { q, in: scope = kind }: View): RegExp | undefined {
  if (scope !== kind) return undefined;
  const literal = q?.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? new RegExp(literal.replace(/\s+/g, "\\s+"), "i") : undefined;
}

export interface TextSearch {
  inDocument(side: Side): boolean;
  atStep(side: Side, index: number): boolean;
}

export function searchFor(view: View): TextSearch | undefined {
  if (!view.q?.trim()) return undefined;
  const patterns = {
    document: patternIn("document", view),
    prompt: patternIn("prompt", view),
    reply: patternIn("reply", view),
  };
  const isFound = (block: Detail): boolean =>
    Boolean(block.kind === "verbatim" && block.said && patterns[block.said]?.test(block.text));
  const textsOf = ({ run, row }: Side) => unpacked.get(run.packs[row.details[0]] ?? "")?.[row.details[1]];
  return {
    inDocument: (side) => [side.row.name, textsOf(side)?.document].some((text) => patterns.document?.test(text ?? "")),
    atStep(side, index) {
      const { steps, timeline } = textsOf(side) ?? {};
      const calls = timeline?.calls.filter(({ step }) => step === side.run.steps[index]) ?? [];
      return [steps?.[index] ?? [], ...calls.map(({ details }) => details)].some((blocks) => blocks.some(isFound));
    },
  };
}
