// What the explorer shows follows from the address's fragment alone, so a report can link a count to its documents.

/** docs/pages.md says what each means. */
const ROW_KEYS = ["q", "in", "result", "stop", "first"] as const;
export const FILTER_KEYS = [...ROW_KEYS, "outcome", "at", "reason", "event", "change", "side"] as const;
export type FilterKey = (typeof FILTER_KEYS)[number];

/** These name the open cell, the run of the two that it is in, and the agent's call that it shows. */
export const CELL_KEYS = ["doc", "epoch", "step", "of", "call"] as const;

const KEYS = ["run", "beside", ...FILTER_KEYS, ...CELL_KEYS] as const;
export type View = Partial<Record<(typeof KEYS)[number], string>>;

export function viewAt(fragment: string): View {
  const given = new URLSearchParams(fragment.slice(1));
  return Object.fromEntries(KEYS.flatMap((key) => (given.get(key) ? [[key, given.get(key)]] : [])));
}

export function linkTo(view: View): string {
  // With nothing after it, a "#" would scroll to the top.
  const full: View = { ...view, run: view.run ?? "1" };
  return `#${new URLSearchParams(KEYS.flatMap((key): [string, string][] => (full[key] ? [[key, full[key]]] : [])))}`;
}

/** One of a page's runs by itself, or with another beside it. In a link, runs count from 1. */
export const viewOfRuns = (index: number, beside = -1): View => ({
  run: String(index + 1),
  beside: String(beside + 1),
});
