import { fingerprint, sameJson } from "../../../base/json.js";
import type { Step } from "../../../step/step.js";
import type { StepDone } from "../execute.js";
import { outputOf } from "../tools.js";

type ToolStep = Pick<StepDone, "step" | "answer" | "output">;

/**
 * Looks for the changes that make a finished log out of date, but let an unfinished one resume: a tool's results, which
 * may be live data, and the wording of the feedback on a mistake. Neither alters a grade that is already logged.
 */
export class ChainChanges {
  private reworded: string | undefined;
  /** Many documents make the same calls, and those need to be made only once. */
  private readonly toolSteps = new Map<string, ToolStep>();

  constructor(private readonly chain: readonly Step[]) {}

  noteReworded(step: string): void {
    this.reworded ??= `the chain tells the model of a mistake at ${step} in other words`;
  }

  noteStep({ step, answer, output }: StepDone): void {
    if (step.tools.length === 0 || output === undefined) return;
    this.toolSteps.set(fingerprint([step.name, output]), { step, answer, output });
  }

  /** Runs the logged calls of tools again, and describes the first change that it finds. */
  async find(): Promise<string | undefined> {
    if (this.reworded) return this.reworded;
    for (const { step, answer, output } of this.toolSteps.values()) {
      if (!sameJson(await outputOf(step, answer, this.chain), output))
        return `a tool of ${step.name} gives another result`;
    }
    return undefined;
  }
}
