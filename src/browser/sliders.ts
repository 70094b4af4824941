import type { Scenario, SimulatedStep } from "../analysis/simulation.js";
import { oneTo, present, sum } from "../base/lists.js";
import { percent } from "../report/figures.js";
import { type Html, html } from "../report/html/markup.js";
import { find } from "./dom.js";

const LABELS = {
  accuracy: "A step is right",
  steps: "Steps in the chain",
  visible: "Failures that code can see",
  recall: "Wrong answers that the verifier fails",
  falseFlags: "Right answers that it fails",
};
type Name = keyof typeof LABELS;
const NAMES = Object.keys(LABELS) as Name[];
const MOST_STEPS = 50;

/** The sliders that have been moved. The others leave each step its own odds, unrounded. */
export type Moved = Partial<Record<Name, number>>;

export function stepsOf({ steps: preset }: Scenario, { steps = preset.length, ...odds }: Moved): SimulatedStep[] {
  return oneTo(steps).map((n) => {
    const step = present(preset[(n - 1) % preset.length], "step");
    return step.byCode ? step : { ...step, ...odds };
  });
}

export function slidersHtml({ steps }: Scenario): Html {
  return html`${NAMES.map((name) => {
    const [min, max, step] = name === "steps" ? [1, Math.max(MOST_STEPS, steps.length), 1] : [0, 100, 0.5];
    return html`<label><span>${LABELS[name]}</span><output id="${name}-text"></output><input type="range" name="${name}" aria-label="${LABELS[name]}" min="${min}" max="${max}" step="${step}"></label>`;
  })}<button type="button">Reset</button>`;
}

export function valueOfSlider({ name, valueAsNumber }: HTMLInputElement): Moved {
  return { [name]: name === "steps" ? valueAsNumber : valueAsNumber / 100 };
}

export function showValues(form: HTMLElement, { steps, overall, from }: Scenario, moved: Moved): void {
  const byModel = steps.filter(({ byCode }) => !byCode);
  const accuracy = byModel.length > 0 ? sum(byModel, (step) => step.accuracy) / byModel.length : 1;
  const values = { accuracy, steps: steps.length, ...overall, ...moved };
  for (const name of NAMES) {
    const value = values[name];
    const varies = from && name !== "steps" && !(name in moved) && byModel.some((step) => step[name] !== value);
    const size = name === "steps" ? String(value) : percent(value);
    const text = value === null ? "all for retry, none for verify" : `${size}${varies ? " overall" : ""}`;
    const input = find<HTMLInputElement>(`[name="${name}"]`, form);
    input.valueAsNumber = name === "steps" ? values.steps : (value ?? 1) * 100;
    input.ariaValueText = text;
    find(`#${name}-text`, form).textContent = text;
  }
}
