// The calculator's inputs, each a slider and a box to type in, and the address that holds them.
import type { Scenario, SimulatedStep } from "../analysis/simulation.js";
import { oneTo, present, sum } from "../base/lists.js";
import { type Html, html } from "../report/html/markup.js";
import { find } from "./dom.js";

const LABELS = {
  accuracy: "A step is right",
  steps: "Steps in the chain",
  target: "The chain should succeed",
  visible: "Failures that code can see",
  recall: "Wrong answers that the verifier fails",
  falseFlags: "Right answers that it fails",
};
type Name = keyof typeof LABELS;
const NAMES = Object.keys(LABELS) as Name[];
const MOST_STEPS = 50;
const USUAL_TARGET = 0.95;
/** Where the share starts once the textbook case is left. */
const FIRST_VISIBLE = 0.5;

/** The inputs that have been moved. The others leave each step its own odds, unrounded. */
export type Moved = Partial<Record<Name, number>>;

export function stepsOf(
  { steps: preset }: Scenario,
  { steps = preset.length, target: _, ...odds }: Moved,
): SimulatedStep[] {
  return oneTo(steps).map((n) => {
    const step = present(preset[(n - 1) % preset.length], "step");
    return step.byCode ? step : { ...step, ...odds };
  });
}

/** What each input shows. `visible` is null in the textbook case. */
export function valuesOf({ steps, overall }: Scenario, moved: Moved) {
  const byModel = steps.filter(({ byCode }) => !byCode);
  const accuracy = byModel.length > 0 ? sum(byModel, (step) => step.accuracy) / byModel.length : 1;
  return { accuracy, steps: steps.length, target: USUAL_TARGET, ...overall, ...moved };
}

const limitsOf = (name: Name, { steps }: Scenario): [number, number] =>
  name === "steps" ? [1, Math.max(MOST_STEPS, steps.length)] : [0, 100];

/** A share as the per cent that its inputs show. */
const shown = (name: Name, value: number): number => (name === "steps" ? value : Number((value * 100).toFixed(2)));
const SLIDER_STEP = 0.5;

export function slidersHtml(scenario: Scenario): Html {
  const textbook =
    scenario.overall.visible === null &&
    html`<label class="textbook"><input type="checkbox" name="textbook"> The textbook case: retry sees all of them, and under verify all go to the verifier</label>`;
  return html`${NAMES.map((name) => {
    const [min, max] = limitsOf(name, scenario);
    const isCount = name === "steps";
    return html`<div><label><span>${LABELS[name]}<small id="${name}-note"></small></span><span><input type="number" name="${name}" min="${min}" max="${max}" step="${isCount ? 1 : "any"}"> ${!isCount && "%"}</span></label><input type="range" name="${name}" aria-label="${LABELS[name]}" min="${min}" max="${max}" step="${isCount ? 1 : SLIDER_STEP}">${name === "visible" && textbook}</div>`;
  })}<button type="button">Reset</button>`;
}

/** Nothing, for a number that is out of range. */
function settingOf(name: Name, number: number, scenario: Scenario): Moved {
  const [min, max] = limitsOf(name, scenario);
  if (!(number >= min && number <= max)) return {};
  return { [name]: name === "steps" ? Math.round(number) : number / 100 };
}

/** A slider that is back where it started counts as not moved, so that the figures are those from before. */
export function afterInput(input: HTMLInputElement, scenario: Scenario, moved: Moved): Moved {
  const name = NAMES.find((own) => own === input.name) ?? "visible";
  const { [name]: _, ...others } = moved;
  if (input.type === "checkbox") return input.checked ? others : { ...others, visible: FIRST_VISIBLE };
  const start = valuesOf(scenario, {})[name];
  const notch = start === null ? null : Math.round(shown(name, start) / SLIDER_STEP) * SLIDER_STEP;
  return input.type === "range" && input.valueAsNumber === notch
    ? others
    : { ...moved, ...settingOf(name, input.valueAsNumber, scenario) };
}

export function movedAt(fragment: string, scenario: Scenario): Moved {
  const given = new URLSearchParams(fragment.slice(1));
  return Object.assign({}, ...NAMES.map((name) => settingOf(name, Number.parseFloat(given.get(name) ?? ""), scenario)));
}

export function fragmentOf(moved: Moved): string {
  const pairs = NAMES.flatMap((name) => (moved[name] === undefined ? [] : [[name, String(shown(name, moved[name]))]]));
  return `#${new URLSearchParams(pairs)}`;
}

/** `typedIn` keeps its text, which may be half a number. */
export function showValues(form: HTMLElement, scenario: Scenario, moved: Moved, typedIn?: EventTarget | null): void {
  const values = valuesOf(scenario, moved);
  const byModel = scenario.steps.filter(({ byCode }) => !byCode);
  for (const name of NAMES) {
    const value = values[name];
    for (const input of form.querySelectorAll<HTMLInputElement>(`[name="${name}"]`)) {
      input.disabled = value === null;
      const text = value === null ? "" : String(shown(name, value));
      // Setting even the same text would drop the selection in a box that has just got the focus.
      if (input !== typedIn && input.value !== text) input.value = text;
    }
    const varies =
      name !== "steps" && name !== "target" && !(name in moved) && byModel.some((step) => step[name] !== value);
    find(`#${name}-note`, form).textContent = scenario.from && varies ? " (overall)" : "";
  }
  const textbook = form.querySelector<HTMLInputElement>('[name="textbook"]');
  if (textbook) textbook.checked = values.visible === null;
}
