// Which documents teach, which tune and which confirm. No text is on two sides.
import { SetupError } from "../../base/errors.js";
import { fingerprint } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { oneTo } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import type { Chain } from "../../chain/define-chain.js";
import type { Document, Listed } from "../../documents/document.js";
import { documentSource } from "../../documents/source.js";
import { wordsHash } from "../../evaluation/untaught.js";
import { freshRows, reserveRows } from "./ledger.js";
import type { OptimizeSettings } from "./settings.js";

export interface Sides {
  teach: Document[];
  tune: Document[];
  /** The longest of the rest, which the set-up's sizes must fit. No model sees them before the confirmation. */
  longest: Document[];
  traps: string[];
  /** The generator's seeds that the first two came from. */
  seeds: number[];
  /** The most documents that the search which `asked` stands for could confirm on. It throws if there are none. */
  room(asked: string): number;
  /** The fresh documents for the set-up that `key` stands for: the same for the same key, and others for another. */
  confirm(key: string, docs: number, asked: string): { seed: number; cases?: Listed[] };
}

const TEACHERS = 12;
const SIZED_BY = 8;
/** How many times over a generator is asked, before its texts are taken to have run out. */
const MOST_DRAWS = 10;

const hashOf = ({ text }: Listed): string => wordsHash(text);

/** The first of each text that is not `taken`, which then is. */
function fresh<Own extends Listed>(documents: Iterable<Own>, count: number, taken: Set<string>): Own[] {
  const found: Own[] = [];
  for (const document of documents) {
    if (found.length >= count) break;
    if (taken.size < taken.add(hashOf(document)).size) found.push(document);
  }
  return found;
}

export function sidesOf(chain: Chain, settings: OptimizeSettings, folder: string): Sides {
  const source = documentSource(chain, settings);
  const taken = new Set<string>();
  const seedFor = (...use: string[]): number => randomFor(settings.seed, ...use).int(1, 2 ** 31 - 1);
  if (source.list) {
    const all = oneTo(source.list.length).map((id) => ({ ...source.get(id), key: source.list?.[id - 1]?.key }));
    const lots = new Map(all.map((document) => [document, fingerprint([settings.seed, hashOf(document)])]));
    const order = fresh(
      all.sort((a, b) => ((lots.get(a) ?? "") < (lots.get(b) ?? "") ? -1 : 1)),
      Infinity,
      taken,
    );
    if (order.length < 2)
      throw new SetupError("optimize needs documents to choose on, and others to confirm on. Give it more than one.");
    const teach = order.splice(0, Math.min(TEACHERS, Math.floor(order.length / 6)));
    const tune = order.splice(0, Math.min(settings.tune, Math.floor(order.length / 2)));
    const longest = order.toSorted((a, b) => b.text.length - a.text.length).slice(0, SIZED_BY);
    const rows = { seen: [...teach, ...tune].map(hashOf), rest: order.map(hashOf) };
    return {
      ...{ teach, tune, longest, traps: [], seeds: [] },
      room: (asked) => freshRows(folder, asked, rows.rest),
      confirm(key, docs, asked) {
        const reserved = new Set(reserveRows(folder, { key, asked, docs, ...rows }));
        return { seed: settings.seed, cases: order.filter((document) => reserved.has(hashOf(document))) };
      },
    };
  }

  function* drawn(seed: number, count: number): Generator<Document> {
    const own = documentSource(chain, { ...settings, seed });
    for (const id of oneTo(MOST_DRAWS * count)) yield own.get(id);
  }
  const seeds = [seedFor("tune"), seedFor("teach")];
  const [tune = [], teach = []] = [settings.tune, TEACHERS].map((count, side) =>
    fresh(drawn(seeds[side] ?? 0, count), count, taken),
  );
  return {
    // A call's seed follows from its document's number, so the two sides must not share one.
    teach: teach.map((document) => ({ ...document, id: document.id + LIMITS.docs })),
    ...{ tune, longest: [], traps: source.traps, seeds },
    room: () => Infinity,
    confirm(key, docs) {
      const seed = seedFor("confirm", key);
      const cases = fresh(drawn(seed, docs), docs, new Set(taken));
      if (cases.length === 0)
        throw new SetupError("The generator makes no text that the search has not seen. Lower --tune.");
      // Where the generator repeats no text, the confirmation is an ordinary run of its seed.
      return cases.at(-1)?.id === docs && cases.length === docs ? { seed } : { seed, cases };
    },
  };
}
