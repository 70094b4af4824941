// The filters that the runs in view allow, and their controls.
import { plural } from "../base/words.js";
import type { ExplorerData, GridCell, GridRun } from "../report/html/explorer-data.js";
import { html } from "../report/html/markup.js";
import type { FilterKey, View } from "../report/page/view.js";
import { reasonName, reasonWithOutcome } from "../report/run/reasons.js";
import { fill, find } from "./dom.js";
import { eventName, outcomesIn } from "./marks.js";
import { BY_CHANGE, BY_CONTEXT, BY_FLIP, BY_RESULT } from "./matching.js";
import { LETTERS } from "./runs.js";

type Option = [value: string, name: string];
type Control = "run" | "beside" | Exclude<FilterKey, "q">;
export type Options = Record<Control, Option[]>;

/** Each control's label, and the name of its empty choice. */
const CONTROLS: Record<Control, [label: string, none?: string]> = {
  in: ["Search in", "all texts"],
  run: ["Run"],
  beside: ["Beside"],
  result: ["Documents that", "had any result"],
  outcome: ["With outcome", "any"],
  at: ["At step", "any"],
  reason: ["For the reason", "any"],
  event: ["Where", "any"],
  change: ["Steps that", "any"],
  side: ["In run", "A or B"],
  stop: ["Agent stopped by", "anything"],
  first: ["Among", "all documents"],
};
const KEYS = Object.keys(CONTROLS) as Control[];

const named = (table: ReadonlyMap<string, { name: string }>): Option[] =>
  [...table].map(([key, { name }]) => [key, name]);
const each = (values: (string | undefined)[], nameOf = (value: string): string => value): Option[] =>
  [...new Set(values)].flatMap((value): Option[] => (value === undefined ? [] : [[value, nameOf(value)]]));

function reasonsIn(cells: readonly GridCell[]): string[] {
  const all = cells.flatMap(({ mistakes = [] }) => mistakes);
  const kinds = [...new Map(all.map((mistake) => [reasonWithOutcome(mistake), mistake])).values()];
  return kinds.flatMap((kind) => [kind.reason, reasonName(kind, kinds)]).sort();
}

export function optionsFor(data: ExplorerData, first: number, runs: readonly GridRun[], view: View): Options {
  const rows = runs.flatMap((run) => run.rows);
  const cells = rows.flatMap((row) => row.cells);
  const ifPaired = (options: Option[]): Option[] => (runs.length > 1 ? options : []);
  const runOption = (index: number): Option => [String(index + 1), data.runs[index]?.name ?? ""];
  const partners = data.runs[first]?.partners ?? [];
  const isAbsent = (key: string): boolean => key.startsWith("un") && !rows.some(BY_RESULT.get(key)?.holds ?? Boolean);
  const hasLessons = Boolean(runs.at(-1)?.lessons.length);
  const limits = rows.some(({ place = 0 }) => place > Number(view.first));
  return {
    in: [
      ["document", "documents"],
      ["prompt", "prompts"],
      ["reply", "replies"],
    ],
    run: data.runs.length > 1 ? [...data.runs.keys()].map(runOption) : [],
    beside: partners.length > 0 ? [["0", "nothing"], ...partners.map(runOption)] : [],
    result: [...ifPaired(named(BY_FLIP)), ...named(BY_RESULT).filter(([key]) => !isAbsent(key))],
    outcome: [
      ...named(new Map(outcomesIn(runs))),
      ...named(BY_CONTEXT).filter(([key]) => hasLessons || !key.endsWith("taught")),
    ],
    at: each(runs.flatMap((run) => run.steps)),
    reason: each(reasonsIn(cells)),
    event: each(cells.flatMap(({ events = [] }) => events).sort(), eventName),
    change: ifPaired(named(BY_CHANGE)),
    side: ifPaired(each(LETTERS)),
    stop: each(rows.map(({ stop }) => stop)),
    first: limits ? each([view.first], (docs) => `the first ${plural(Number(docs), "document")}`) : [],
  };
}

/** The view without the filters that these runs do not offer, and those filters as the address gave them. */
export function offered(view: View, options: Options): { view: View; unknown: string[] } {
  const unoffered = KEYS.filter((key) => !["run", "beside"].includes(key)).filter(
    (key) => view[key] !== undefined && !options[key].some(([value]) => value === view[key]),
  );
  return {
    view: { ...view, ...Object.fromEntries(unoffered.map((key) => [key, undefined])) },
    // A `first` that covers every document is not offered, but is no mistake to report.
    unknown: unoffered
      .filter((key) => key !== "first" || !(Number(view.first) > 0))
      .map((key) => `${key}=${view[key]}`),
  };
}

/** "Documents that: failed silently". */
export function filterText(key: FilterKey, view: View, options: Options): string {
  if (key === "q") return `the search for ${view.q}`;
  return `“${CONTROLS[key][0]}: ${options[key].find(([value]) => value === view[key])?.[1]}”`;
}

/** With autocomplete, Back would put into a control what it held when its entry was left, which is the next choice. */
export const controlsHtml = html`<label><span class="caption">Search</span><input type="search" name="q" autocomplete="off" placeholder="words, a figure or an id"></label>${KEYS.map(
  (key) =>
    html`<label><span class="caption">${CONTROLS[key][0]}</span><select name="${key}" autocomplete="off"></select></label>`,
)}<a id="clear">Clear filters</a>`;

/** A list is rebuilt only if its choices have changed, since that would break off typing in it. */
export function showControls(form: HTMLElement, view: View, options: Options): void {
  for (const key of KEYS) {
    const select = find<HTMLSelectElement>(`[name="${key}"]`, form);
    const [, none] = CONTROLS[key];
    const all: Option[] = none ? [["", none], ...options[key]] : options[key];
    if (select.dataset.options !== JSON.stringify(all)) {
      select.dataset.options = JSON.stringify(all);
      fill(select, html`${all.map(([value, name]) => html`<option value="${value}">${name}</option>`)}`);
    }
    select.value = view[key] ?? "";
    select.parentElement?.toggleAttribute("hidden", options[key].length === 0);
  }
  const box = find<HTMLInputElement>('[name="q"]', form);
  if (box.value !== (view.q ?? "")) box.value = view.q ?? "";
}

/** These open a list, from which a choice is then picked as it is with the pointer. */
const opensList = ({ key, altKey }: KeyboardEvent): boolean => key === " " || key === "Enter" || key === "F4" || altKey;

/**
 * `replaces` says that a change continues the one before, so that Back undoes both. That holds for the letters of a search,
 * and for the keys that move through a closed list, since the user never meant the choices on the way.
 */
export function onControl(form: HTMLElement, change: (part: View, replaces: boolean) => void): void {
  let isByKey = false;
  /** The control whose last change may still be on its way to the choice that is meant. */
  let underWay: string | undefined;
  const settle = (): void => {
    isByKey = false;
    underWay = undefined;
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("keydown", (event) => {
    isByKey = !opensList(event);
  });
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLSelectElement || target instanceof HTMLInputElement)) return;
    const { name, value } = target;
    const isTyped = name === "q" || isByKey;
    const replaces = isTyped && name === underWay;
    isByKey = false;
    underWay = isTyped ? name : undefined;
    change({ [name]: value || undefined }, replaces);
  });
  form.addEventListener("focusout", settle);
  form.addEventListener("pointerdown", settle);
  addEventListener("popstate", settle);
}
