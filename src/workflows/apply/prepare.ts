import { Connections, type ModelAccess } from "../../answer/connection.js";
import type { NamedSetup } from "../../answer/setup/setup.js";
import type { PreparedProgram, Subject } from "../../run/plan.js";
import { connectionsOf } from "../../run/program.js";
import type { TimeLimit } from "../../step/time-limit.js";

/** Connects the program to its models, and warns if the weights or prompts differ from those that were measured. */
export async function prepareToApply(
  subject: Subject,
  setup: NamedSetup,
  access: ModelAccess,
  timeLimit: TimeLimit,
): Promise<PreparedProgram> {
  const { program, warnings } = await subject.prepare(setup, new Connections(access), timeLimit);
  const { measured, source } = setup;
  if (!measured) return { program, warnings };
  for (const { name, info } of connectionsOf(program)) {
    const measuredDigest = Object.hasOwn(measured.digests, name) ? measured.digests[name] : undefined;
    if (measuredDigest === undefined || measuredDigest === info.digest) continue;
    warnings.push(
      `${name} has the digest ${info.digest ?? "(none)"}, but ${source} was measured on ${measuredDigest}. Its measured rate may not hold.`,
    );
  }
  if (measured.prompts !== program.promptsHash) {
    warnings.push(`The prompts are not those that ${source} was measured with. Its measured rate may not hold.`);
  }
  return { program, warnings };
}
