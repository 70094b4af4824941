// A set-up holds its examples as plain data, so they can outlive the schema that they were written for.
import { describeIssues } from "../answer/read/describe-issues.js";
import { type BareStage, divides, learns } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import { isRecord, leavesOf, valueAt } from "../base/json.js";
import { clip, oneLine } from "../base/words.js";
import type { Step } from "../step/step.js";
import { callsSchema } from "../step/tool.js";

/** Refuses an example that would teach the model an answer which its step does not take. */
export function refuseStaleExamples(stage: BareStage, source = "The set-up"): void {
  const { example = [], pool = [] } = stage.choice;
  const examples = [learns(stage, "examples") ? example : [], learns(stage, "pool") ? pool : []].flat();
  for (const [index, { data, turns, answer }] of examples.entries()) {
    // A conversation may go on past this step, and then ends in another step's answer.
    for (const step of turns ? [] : stage.steps) {
      const answering = (divides(stage) && step.split?.step) || step;
      const flaw = flawIn(stage.steps.length > 1 ? valueAt(answer, [step.name]) : answer, answering);
      if (flaw === undefined) continue;
      throw new SetupError(
        `${source}: example ${index + 1} of step ${step.name} ("${clip(oneLine(data), 40)}") does not fit the step as it is now. ${flaw} Correct the example, or measure again and save a new set-up.`,
      );
    }
  }
}

function flawIn(answer: unknown, step: Step): string | undefined {
  const parsed = step.tools.length > 0 ? callsSchema(step.tools).safeParse(answer) : step.parse(answer);
  if (!parsed.success) return describeIssues(parsed.error.issues, answer).message;
  // A schema drops a key that it does not know, so an example from before an optional key was renamed still parses.
  const schemaText = JSON.stringify(step.jsonSchema);
  const dropped = leavesOf(answer)
    .flatMap(({ path }) => path.map((key, depth) => ({ key, holder: valueAt(parsed.data, path.slice(0, depth)) })))
    .find(({ key, holder }) => isRecord(holder) && !(key in holder) && !schemaText.includes(JSON.stringify(key)));
  return dropped && `The step has no key "${dropped.key}".`;
}
