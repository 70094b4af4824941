// The script of a report's page. It draws the view that the address names.
import { listed } from "../base/words.js";
import type { ExplorerData } from "../report/html/explorer-data.js";
import { html } from "../report/html/markup.js";
import { linkTo, type View, viewOfRuns } from "../report/page/view.js";
import { cellLink, currentView, navigate, withoutCell } from "./address.js";
import { closeOnBackdrop, defaultStep, dialogHtml, showCell } from "./cell-dialog.js";
import { fill, find, markOverflows, pageData } from "./dom.js";
import { controlsHtml, offered, onControl, optionsFor, showControls } from "./filters.js";
import { gridTable, moveByArrowKeys, setTabStop } from "./grid.js";
import { groupsHtml } from "./groups.js";
import { legend } from "./marks.js";
import { matching } from "./matching.js";
import { LETTERS, runsAt, runsIn, sideBySide, tryAt } from "./runs.js";
import { type Listing, statusHtml } from "./status.js";
import { unpackAll } from "./texts.js";
import { showTooltips } from "./tooltips.js";

/** Drawing only some rows keeps a large run quick to open and to filter. */
const ROWS_AT_A_TIME = 200;

const FRAME = html`<div id="groups"></div><h2 id="documents" tabindex="-1">Every document, step by step</h2>
<p>Choose a cell to see what was asked and answered. The arrow keys move between cells.</p>
<form id="filters" role="search">${controlsHtml}</form><p id="notice" class="warning" role="alert" hidden></p>
<ul id="legend" class="legend"></ul><p id="count" role="status"></p>
<div id="grid" class="scrolls"></div><button id="more" type="button">Show more</button>${dialogHtml}`;

async function listingOf(asked: View, data: ExplorerData): Promise<Listing> {
  const indexes = runsIn(asked, data);
  const [first = 0, second] = indexes;
  const runs = runsAt(indexes, data);
  const options = optionsFor(data, first, runs, asked);
  const inView = viewOfRuns(first, second);
  const { view, unknown } = offered({ ...asked, ...inView }, options);
  const strayRuns = (["run", "beside"] as const).filter((key) => (asked[key] ?? inView[key]) !== inView[key]);
  if (view.q) await unpackAll(runs);
  const tries = sideBySide(runs);
  const ignored = [...strayRuns.map((key) => `${key}=${asked[key]}`), ...unknown];
  return { view, runs, options, tries, matches: matching(tries, runs, view), unknown: ignored };
}

function explore(section: Element, data: ExplorerData): void {
  section.insertAdjacentHTML("beforeend", FRAME.source);
  const [filters, grid, more, notice] = [find("#filters"), find("#grid"), find("#more"), find("#notice")];
  const dialog = find<HTMLDialogElement>("dialog");
  let drawn: { link: string; listing: Listing; limit: number } | undefined;
  /** The link of the cell that was open last, which gets the focus back. */
  let lastCell: string | undefined;

  function drawRows(limit: number): void {
    if (!drawn) return;
    drawn.limit = limit;
    const { runs, matches, view } = drawn.listing;
    fill(find("#count"), statusHtml(drawn.listing, limit));
    fill(grid, gridTable(matches.slice(0, limit), runs, view));
    setTabStop(grid);
    more.hidden = matches.length <= limit;
    markOverflows();
  }

  function drawListing(link: string, listing: Listing): void {
    const { view, runs, options } = listing;
    const unfiltered = { run: view.run, beside: view.beside };
    if (view.run !== drawn?.listing.view.run || view.beside !== drawn?.listing.view.beside) {
      const groups = runs.map((run, index) => {
        const side = runs.length > 1 ? LETTERS[index] : undefined;
        const where = side ? ` in ${side}, ${run.name}` : data.runs.length > 1 ? ` in ${run.name}` : "";
        return groupsHtml(run, `What failed most${where}`, { ...unfiltered, side });
      });
      fill(find("#groups"), html`${groups}`);
      fill(find("#legend"), legend(runs));
    }
    showControls(filters, view, options);
    find("#clear").setAttribute("href", linkTo(unfiltered));
    find("#clear").hidden = linkTo(view) === linkTo(unfiltered);
    // A bare address and a cell's full one name the same view. Its rows stay, with their focus and scroll.
    if (drawn && linkTo(view) === linkTo(drawn.listing.view)) {
      drawn = { ...drawn, link, listing };
      return;
    }
    drawn = { link, listing, limit: ROWS_AT_A_TIME };
    drawRows(ROWS_AT_A_TIME);
    grid.scrollTop = 0;
  }

  async function show(): Promise<void> {
    const asked = currentView();
    const link = linkTo(withoutCell(asked));
    if (link !== drawn?.link) {
      const listing = await listingOf(withoutCell(asked), data);
      if (linkTo(currentView()) !== linkTo(asked)) return;
      drawListing(link, listing);
    }
    if (!drawn) return;
    const { view, tries, matches, unknown } = drawn.listing;
    const sides = tryAt(tries, asked);
    const hasStep = sides?.some(({ run }) => run.steps.includes(asked.step ?? ""));
    const strays = [
      ...unknown,
      ...(asked.doc && !sides ? [`doc=${asked.doc}${asked.epoch ? `&epoch=${asked.epoch}` : ""}`] : []),
      ...(sides && asked.step && !hasStep ? [`step=${asked.step}`] : []),
    ];
    notice.textContent = `The address asks for ${listed(strays)}, which the run in view does not have. That is left out.`;
    notice.hidden = strays.length === 0;

    const side = sides?.find(({ letter }) => letter === asked.of) ?? sides?.[0];
    if (!sides || !side) return leaveCell();
    const step = (hasStep && asked.step) || defaultStep(side);
    const row = matches.findIndex((match) => match.sides === sides);
    if (row >= drawn.limit) drawRows((Math.floor(row / ROWS_AT_A_TIME) + 1) * ROWS_AT_A_TIME);
    lastCell = cellLink(view, side, step);
    await showCell(dialog, { sides, side, step, call: asked.call }, view, matches);
  }

  function leaveCell(): void {
    dialog.close();
    if (lastCell === undefined) return;
    const cell = [...grid.querySelectorAll("a")].find((link) => link.getAttribute("href") === lastCell);
    (cell ?? find("#documents")).focus();
    lastCell = undefined;
  }

  const toDocuments = (): void => {
    find("#documents").scrollIntoView();
    find("#documents").focus({ preventScroll: true });
  };
  const { go, closeCell } = navigate(show, toDocuments);
  onControl(filters, (part, replaces) => {
    // A bare address leaves out which runs are in view.
    const [first = 0, second] = runsIn(currentView(), data);
    const view = { ...withoutCell(currentView()), ...viewOfRuns(first, second), ...part };
    if (view.beside === view.run) view.beside = "0";
    // Filters that the new runs do not offer are dropped without a notice.
    const indexes = runsIn(view, data);
    const options = optionsFor(data, indexes[0] ?? 0, runsAt(indexes, data), view);
    go(offered({ ...view, ...viewOfRuns(indexes[0] ?? 0, indexes[1]) }, options).view, replaces);
  });
  // Unpacking starts before the first letter is typed.
  find('[name="q"]').addEventListener("focus", () => unpackAll(drawn?.listing.runs ?? []));
  more.addEventListener("click", () => drawRows((drawn?.limit ?? 0) + ROWS_AT_A_TIME));
  closeOnBackdrop(dialog);
  dialog.addEventListener("close", () => !dialog.open && lastCell !== undefined && closeCell());
  moveByArrowKeys(grid);
}

showTooltips();
addEventListener("resize", markOverflows);
const section = document.querySelector("#explorer");
if (section) explore(section, pageData());
else markOverflows();
