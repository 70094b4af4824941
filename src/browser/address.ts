// The address and the browser's history. Each view is one entry, and a cell that has been closed leaves none behind.
import { CELL_KEYS, linkTo, type View, viewAt } from "../report/page/view.js";
import type { Side } from "./runs.js";

/** The state of an entry that shows a cell on top of the entry before it. */
const OVER_GRID = "over the grid";
/** The state of any other entry that the page has shown. An address that was typed or pasted has none yet. */
const SEEN = "seen";

export const currentView = (): View => viewAt(location.hash);

export const withoutCell = (view: View): View => ({
  ...view,
  ...Object.fromEntries(CELL_KEYS.map((key) => [key, undefined])),
});

export function cellLink(view: View, { doc, letter, row: { epoch } }: Side, step: string, call?: string): string {
  return linkTo({ ...view, doc, epoch: epoch > 1 ? String(epoch) : undefined, step, of: letter, call });
}

export interface Navigation {
  /** With `replaces`, it adds no entry to the history. Each letter of a search is such a change. */
  go(view: View, replaces?: boolean): void;
  closeCell(): void;
}

/** Calls `show` whenever the view changes, and `onLink` after a link to a list of documents, from this page or from outside. */
export function navigate(show: () => Promise<void>, onLink: () => void): Navigation {
  function go(view: View, replaces = false): Promise<void> {
    const isInCell = currentView().doc !== undefined && view.doc !== undefined;
    if (replaces || isInCell) history.replaceState(history.state, "", linkTo(view));
    else if (linkTo(view) !== location.hash) history.pushState(view.doc ? OVER_GRID : SEEN, "", linkTo(view));
    return show();
  }

  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    const fragment = link && (link.getAttribute("href") ?? link.getAttribute("xlink:href"));
    if (!fragment || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const view = viewAt(fragment);
    void go(view).then(() => view.doc === undefined && onLink());
  });

  async function arrive(isLink: boolean): Promise<void> {
    if (history.state === null) history.replaceState(SEEN, "");
    await show();
    if (isLink) onLink();
  }
  addEventListener("popstate", () => arrive(history.state === null));
  void arrive(location.hash !== "");
  return {
    go,
    closeCell: () => (history.state === OVER_GRID ? history.back() : void go(withoutCell(currentView()), true)),
  };
}
