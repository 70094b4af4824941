// The calculator's form, where each input is a slider and a box to type in.
import type { Scenario } from "../analysis/simulation.js";
import { type Html, html } from "../report/html/markup.js";
import { finePercent, givenPercent } from "../report/page/figures.js";
import { INPUT_NAMES, type InputName, readValue, refusalOf, type TypedInputs, valuesOf } from "./calculator-inputs.js";
import { find } from "./dom.js";

const LABELS: Record<InputName, string> = {
  accuracy: "A step is right",
  steps: "Steps in the chain",
  target: "The chain should succeed",
  visible: "Failures that code can see",
  recall: "Wrong answers that the verifier fails",
  falseFlags: "Right answers that it fails",
};
/** Where the slider of steps ends, unless the chain is longer. */
const SLIDER_STEPS = 50;
/** How far a share's slider moves at a time, in per cent. */
const NOTCH = 0.5;
/** The share of visible failures, in per cent, that appears when the user unticks the textbook case. */
const FIRST_VISIBLE = "50";

export function slidersHtml(scenario: Scenario): Html {
  const textbook =
    scenario.overall.visible === null &&
    html`<label class="textbook"><input type="checkbox" name="textbook"> The textbook case: retry sees all of them, and under verify all go to the verifier</label>`;
  const inputs = INPUT_NAMES.map((name) => {
    const isCount = name === "steps";
    // A box of type "number" would drop what it dislikes, and so turn "9,5" into 95.
    const box = html`<input type="text" name="${name}" inputmode="${isCount ? "numeric" : "decimal"}" autocomplete="off" aria-describedby="${name}-refusal">`;
    const limits = isCount ? html`min="1" max="${SLIDER_STEPS}"` : html`min="0" max="100" step="${NOTCH}"`;
    return html`<div><label><span>${LABELS[name]}<small id="${name}-note"></small></span><span>${box} ${!isCount && "%"}</span></label><p id="${name}-refusal" class="refusal" role="alert"></p><input type="range" name="${name}" aria-label="${LABELS[name]}" ${limits}>${name === "visible" && textbook}</div>`;
  });
  return html`${inputs}<button type="button">Reset</button>`;
}

/** What an input shows until it is changed. Only odds that were measured in a run are rounded. */
function startOf(name: InputName, scenario: Scenario): string {
  const value = valuesOf(scenario, {})[name];
  if (value === null || name === "steps") return String(value ?? "");
  const isMeasured = scenario.from !== null && !scenario.from.assumed.includes(name);
  return (isMeasured ? finePercent : givenPercent)(value).replace(/(\.0+)?%$/, "");
}

/** A slider that is back where it started counts as not moved, so that the figures are those from before. */
export function afterInput(input: HTMLInputElement, scenario: Scenario, typed: TypedInputs): TypedInputs {
  const name = INPUT_NAMES.find((own) => own === input.name) ?? "visible";
  const { [name]: _, ...others } = typed;
  if (input.type === "checkbox") return input.checked ? others : { ...others, visible: FIRST_VISIBLE };
  const notch = Math.round(Number.parseFloat(startOf(name, scenario)) / NOTCH) * NOTCH;
  return input.type === "range" && input.valueAsNumber === notch ? others : { ...typed, [name]: input.value };
}

export function showValues(form: HTMLElement, scenario: Scenario, typed: TypedInputs): void {
  const isTextbook = scenario.overall.visible === null && typed.visible === undefined;
  for (const name of INPUT_NAMES) {
    const text = typed[name] ?? startOf(name, scenario);
    const value = readValue(name, text);
    const isOff = name === "visible" && isTextbook;
    const isRefused = value === undefined && !isOff;

    const box = find<HTMLInputElement>(`[type="text"][name="${name}"]`, form);
    // Setting even the same text would drop the selection in a box that has just got the focus.
    if (box.value !== text) box.value = text;
    box.disabled = isOff;
    box.ariaInvalid = String(isRefused);
    find(`#${name}-refusal`, form).textContent = isRefused ? refusalOf(name) : "";
    find(`#${name}-note`, form).textContent = !(name in typed) && variesByStep(name, scenario) ? " (overall)" : "";

    const slider = find<HTMLInputElement>(`[type="range"][name="${name}"]`, form);
    slider.disabled = isOff;
    if (value === undefined) continue;
    // The slider's scale must not change while the user drags it.
    if (name === "steps" && slider.valueAsNumber !== value) slider.max = String(Math.max(SLIDER_STEPS, value));
    slider.valueAsNumber = name === "steps" ? value : value * 100;
  }
  const textbook = form.querySelector<HTMLInputElement>('[name="textbook"]');
  if (textbook) textbook.checked = isTextbook;
}

function variesByStep(name: InputName, { steps }: Scenario): boolean {
  if (name === "steps" || name === "target") return false;
  return new Set(steps.filter(({ byCode }) => !byCode).map((step) => step[name])).size > 1;
}
