// The script of `report --html`, `compare --html` and `study --html`.
import { plural } from "../base/words.js";
import { figure } from "../report/figures.js";
import type { ExplorerData } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { detailsHtml } from "./details.js";
import { fill, find, pageData } from "./dom.js";
import { filterControls, matches } from "./filters.js";
import { gridTable, LETTERS, moveByArrowKeys, setTabStop } from "./grid.js";
import { legend } from "./marks.js";
import { showTooltips } from "./tooltips.js";
import { currentView, linkTo, runsAt, runsIn, type Side, sideBySide, type View, withoutCell } from "./view.js";

/** Rows are drawn so many at a time, which keeps a large run quick to open and to filter. */
const PAGE = 200;

const frame = (
  data: ExplorerData,
): Html => html`<p>Choose a cell to see what was asked and answered. The arrow keys move between cells.</p>
<form id="filters"></form>${legend(data)}<p id="count" role="status"></p>
<div id="grid" class="scrolls"></div><button id="more" type="button">Show more</button>
<dialog aria-labelledby="cell-title"><header><h2 id="cell-title"></h2><form method="dialog"><button>Close</button></form></header><div id="sides"></div></dialog>`;

function explore(section: Element, data: ExplorerData): void {
  section.insertAdjacentHTML("beforeend", frame(data).source);
  const [filters, grid, more] = [find("#filters"), find("#grid"), find("#more")];
  const dialog = find<HTMLDialogElement>("dialog");
  let drawn = { link: "", limit: PAGE };
  let tries: Side[][] = [];

  function drawGrid(view: View, limit: number): void {
    drawn = { link: linkTo(view), limit };
    const indexes = runsIn(view, data);
    const runs = runsAt(indexes, data);
    const steps = [...new Set(runs.flatMap((run) => run.steps))];
    tries = sideBySide(runs);
    const found = tries.filter((sides) => matches(sides, view));

    const focused = filters.querySelector(":focus")?.getAttribute("name");
    fill(filters, filterControls(view, data, indexes, steps));
    if (focused) filters.querySelector<HTMLElement>(`[name="${focused}"]`)?.focus();
    const all = runs.some(({ epochs }) => epochs > 1)
      ? plural(tries.length, "try", "tries")
      : plural(tries.length, "document");
    const key = runs.length > 1 ? runs.map(({ name }, index) => ` ${LETTERS[index]} is ${name}.`).join("") : "";
    const shown = found.length > limit ? `; the first ${figure(limit)} are shown` : "";
    find("#count").textContent = `${figure(found.length)} of ${all}${shown}.${key}`;
    fill(grid, gridTable(found.slice(0, limit), runs, steps, view));
    setTabStop(grid);
    more.hidden = found.length <= limit;
  }

  async function show(): Promise<void> {
    const view = currentView();
    if (linkTo(withoutCell(view)) !== drawn.link) drawGrid(withoutCell(view), PAGE);
    const sides = tries.find(
      ([side]) => side?.row.document === Number(view.doc) && side.row.epoch === Number(view.epoch ?? 1),
    );
    const [first] = sides ?? [];
    if (!sides || !first) return dialog.close();
    const step = view.step ?? first.run.steps[first.row.blame ?? 0] ?? "";
    const content = await detailsHtml(sides, step, view);
    if (linkTo(currentView()) !== linkTo(view)) return;
    const { document, name, epoch } = first.row;
    find("#cell-title").textContent =
      `Document ${name ?? document}${first.run.epochs > 1 ? `, epoch ${epoch}` : ""}: ${step}`;
    fill(find("#sides"), content);
    if (dialog.open) dialog.querySelector<HTMLElement>("[aria-current] a")?.focus();
    else dialog.showModal();
    dialog.scrollTop = 0;
  }

  filters.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    const view: View = { ...withoutCell(currentView()), [target.name]: target.value };
    if (view.result === "flipped" && runsIn(view, data).length < 2) view.result = undefined;
    location.replace(linkTo(view));
  });
  more.addEventListener("click", () => drawGrid(withoutCell(currentView()), drawn.limit + PAGE));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    const view = currentView();
    if (dialog.open || view.doc === undefined) return;
    location.replace(linkTo(withoutCell(view)));
    if (!grid.contains(document.activeElement)) {
      [...grid.querySelectorAll("a")].find(({ hash }) => hash === linkTo(view))?.focus();
    }
  });
  moveByArrowKeys(grid);
  addEventListener("hashchange", show);
  if (location.hash) section.scrollIntoView();
  void show();
}

showTooltips();
const section = document.querySelector("#explorer");
if (section) explore(section, pageData());
