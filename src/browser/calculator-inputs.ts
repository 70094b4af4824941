// What the calculator is given: the text of each input, what that means, and the address that holds it.
import type { Scenario, SimulatedStep } from "../analysis/simulation.js";
import { oneTo, present, sum } from "../base/lists.js";
import { figure } from "../report/page/figures.js";
import { MOST_STEPS } from "../stats/compound.js";

export const INPUT_NAMES = ["accuracy", "steps", "target", "visible", "recall", "falseFlags"] as const;
export type InputName = (typeof INPUT_NAMES)[number];
const USUAL_TARGET = 0.95;

/** The text of each input that has been changed, just as it was typed. */
export type TypedInputs = Partial<Record<InputName, string>>;

/** The values of those inputs. The others leave each step its own odds, unrounded. */
export type ChangedInputs = Partial<Record<InputName, number>>;

/** A number of steps, or a share from its per cent. Undefined for any other text. */
export function readValue(name: InputName, text: string): number | undefined {
  if (name === "steps") {
    const steps = /^\s*(\d+|\d,\d{3})\s*$/.test(text) ? Number(text.replace(",", "")) : 0;
    return steps >= 1 && steps <= MOST_STEPS ? steps : undefined;
  }
  // In many countries a phone's keypad has a comma for the decimal point.
  const [, digits] = /^\s*(\d+[.,]?\d*|[.,]\d+)\s*%?\s*$/.exec(text) ?? [];
  const share = Number(digits?.replace(",", ".")) / 100;
  return share <= 1 ? share : undefined;
}

export const refusalOf = (name: InputName): string =>
  name === "steps" ? `Type a whole number from 1 to ${figure(MOST_STEPS)}.` : "Type a number from 0 to 100.";

/** Undefined while any input holds a text that cannot be used. */
export function changedInputsOf(typed: TypedInputs): ChangedInputs | undefined {
  const moved: ChangedInputs = {};
  for (const name of INPUT_NAMES) {
    const text = typed[name];
    if (text === undefined) continue;
    moved[name] = readValue(name, text);
    if (moved[name] === undefined) return undefined;
  }
  return moved;
}

export function stepsOf(
  { steps: preset }: Scenario,
  { steps = preset.length, target: _, ...odds }: ChangedInputs,
): SimulatedStep[] {
  return oneTo(steps).map((n) => {
    const step = present(preset[(n - 1) % preset.length], "step");
    return step.byCode ? step : { ...step, ...odds };
  });
}

/** The value of each input. `visible` is null in the textbook case, which `StepOdds` explains. */
export function valuesOf({ steps, overall }: Scenario, moved: ChangedInputs) {
  const byModel = steps.filter(({ byCode }) => !byCode);
  const accuracy = byModel.length > 0 ? sum(byModel, (step) => step.accuracy) / byModel.length : 1;
  return { accuracy, steps: steps.length, target: USUAL_TARGET, ...overall, ...moved };
}

export function typedAt(fragment: string): TypedInputs {
  const given = [...new URLSearchParams(fragment.slice(1))];
  return Object.fromEntries(given.filter(([key]) => INPUT_NAMES.some((name) => name === key)));
}

export const fragmentOf = (typed: TypedInputs): string => `#${new URLSearchParams(typed)}`;
