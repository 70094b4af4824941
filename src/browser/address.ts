// The address and the browser's history. Each view is one entry, and a cell that has been closed leaves none behind.
import type { GridRow } from "../report/html/explorer-data.js";
import { linkTo, type View, viewAt } from "../report/view.js";

/** The state of an entry that shows a cell on top of the entry before it. */
const OVER_GRID = "over the grid";

export const currentView = (): View => viewAt(location.hash);

export const withoutCell = (view: View): View => ({ ...view, doc: undefined, epoch: undefined, step: undefined });

export function cellLink(view: View, { document, epoch }: GridRow, step: string): string {
  return linkTo({ ...view, doc: String(document), epoch: epoch > 1 ? String(epoch) : undefined, step });
}

export interface Navigator {
  /** With `amends`, it takes the place of the present view, as each letter of a search does. */
  go(view: View, amends?: boolean): void;
  closeCell(): void;
}

/** Calls `show` whenever the view changes, and `onLink` after a link to another list of documents was followed. */
export function navigate(show: () => Promise<void>, onLink: () => void): Navigator {
  function go(view: View, amends = false): Promise<void> {
    const isInCell = currentView().doc !== undefined && view.doc !== undefined;
    if (amends || isInCell) history.replaceState(history.state, "", linkTo(view));
    else if (linkTo(view) !== location.hash) history.pushState(view.doc && OVER_GRID, "", linkTo(view));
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
  addEventListener("popstate", show);
  return {
    go,
    closeCell: () => (history.state === OVER_GRID ? history.back() : void go(withoutCell(currentView()), true)),
  };
}
