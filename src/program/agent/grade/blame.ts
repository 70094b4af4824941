import { resultOfEnding } from "../../../analysis/trials/trial.js";
import type { BlameRecord, LoggedAgentCall, TryRecord } from "../../../log/records.js";
import { type AgentTry, type MeasuredAgent, replay } from "./tries.js";

/** It was wrong, or it was graded right in a form that the agent's own code may not take, such as JSON in a fence. */
const isSuspect = ({ unlabelled, attempts, inexact }: LoggedAgentCall): boolean =>
  !unlabelled && (attempts.at(-1)?.outcome !== "success" || inexact === true);

/** Where no label can tell, an error that the agent never got over still can. */
export function blameWithoutReplays({ document, epoch, calls }: TryRecord): BlameRecord {
  const blamed = calls.find(({ unlabelled, recovered }) => unlabelled && recovered === false)?.step ?? "unlabelled";
  return { type: "blame", document, epoch, blamed, replays: [] };
}

/** The first step after which right replies can no longer save the document, which is a chain's definition of blame. */
export async function blameFor(agent: MeasuredAgent, context: AgentTry, tried: TryRecord): Promise<BlameRecord> {
  const { document, epoch, calls } = tried;
  const names = agent.plan.header.steps;
  const suspects = calls.filter(isSuspect);
  const replays: BlameRecord["replays"] = [];
  const found = (blamed: string | null, varies?: true): BlameRecord => ({
    type: "blame",
    document,
    epoch,
    blamed,
    replays,
    varies,
  });
  const withoutLabels = blameWithoutReplays(tried).blamed;
  // With no label to give, a replay would be the same try again.
  if (calls.every(({ unlabelled }) => unlabelled)) return found(withoutLabels);

  const failsKeeping = async (keeps: string | null): Promise<{ fails: boolean; kept: Set<string> }> => {
    const { kept, ...ending } = await replay(agent, context, keeps === null ? -1 : names.indexOf(keeps));
    replays.push({ keeps, ...ending });
    return { fails: resultOfEnding(ending) !== "passed", kept };
  };
  if ((await failsKeeping(null)).fails) return found(withoutLabels);

  const steps = names.filter((name) => suspects.some(({ step }) => step === name));
  let kept = new Set<string>();
  for (const step of steps) {
    const outcome = await failsKeeping(step);
    if (outcome.fails) return found(step);
    kept = outcome.kept;
  }
  // The last replay should have repeated the failed try. If a suspect request did not come again, the requests vary.
  return suspects.some(({ key }) => !kept.has(key)) ? found(null, true) : found("unlabelled");
}
