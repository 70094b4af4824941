import { Connections, type ModelAccess } from "../../answer/connection.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import type { PreparedProgram, Subject } from "../../run/plan.js";
import { changedWeights } from "../../run/program.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { boundHash } from "./identity.js";

/** Connects the program to its models, and warns if the weights or prompts differ from those that were measured. */
export async function prepareToApply(
  subject: Subject,
  setup: NamedSetup,
  access: ModelAccess,
  timeLimit: TimeLimit,
): Promise<PreparedProgram> {
  const { program, warnings } = await subject.prepare(setup, new Connections(access), timeLimit);
  const { measured, review, source = "The set-up" } = setup;
  warnings.push(...changedWeights(program));
  if (measured && measured.prompts !== program.promptsHash) {
    warnings.push(`The prompts are not those that ${source} was measured with. Its measured rate may not hold.`);
  }
  if (review?.holdsFor === undefined || review.holdsFor === boundHash(program)) return { program, warnings };
  warnings.push(
    `The bound of ${source} is void, because its pool, its model or its prompts have changed. Every answer goes to review. Run optimize again.`,
  );
  return {
    program: { ...program, setup: { ...program.setup, review: { ...review, threshold: undefined } } },
    warnings,
  };
}
