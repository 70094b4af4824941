import type { MitigationName } from "../../answer/mitigations/index.js";
import { type Block, code, list, t } from "../page/page.js";

/** Each follows the mitigation's name, and makes a sentence with it. */
const MEANINGS: Record<MitigationName, string> = {
  example: "shows the model worked examples before the real input",
  lessons: "adds reminders of the model's earlier mistakes to the prompt",
  constrain: "lets the model write only what fits the step's schema",
  ground: "makes the model choose its values among candidates from the input",
  json: "asks the server for valid JSON, of any shape",
  split: "makes one small call for each piece of the input",
  vote: "asks several times, and takes the commonest answer",
  calculate: "has the model write each sum, and code work it out",
  reason: "lets the model think in a few free words before it answers",
  retry: "asks again after an error that code can see, and says what was wrong",
  guard: "has code check the answer, and asks again if it is refused",
  verify: "has a model check the answer, and asks again if it fails",
  code: "has the step's own code work out the answer, with no model",
  fuse: "answers two steps in one call",
};

/** A sentence on each mitigation among the names. */
export function meaningsOf(names: readonly string[]): Block {
  const items = Object.entries(MEANINGS)
    .filter(([name]) => names.includes(name))
    .map(([name, meaning]) => t`${code(name)} ${meaning}.`);
  return list(items);
}
