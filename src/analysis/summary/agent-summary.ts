import { count, groupBy, sum } from "../../base/lists.js";
import type { FoundRecord } from "../../log/records.js";
import type { RunLog } from "../trials/run-log.js";
import type { Trial } from "../trials/trial.js";
import type { Usage } from "../trials/usage.js";
import type { ReasonCount } from "./tally.js";
import { commonestFirst, countByReason } from "./tally.js";

export interface AgentSummary {
  /** Why the agent gave no answer, the commonest first. */
  stops: ReasonCount[];
  /** The steps that were found, with how their calls are known. */
  found: ({ step: string } & FoundRecord["when"])[];
  /** For the failures that no step is blamed for: how many had their last call at each step. */
  endedAt: { step: string; documents: number }[];
  /** How the calls that match no step of the definition most often start. Each will do as a step's `match`. */
  openings: { text: string; calls: number }[];
  /** The runs of the agent that were made for blame, and the calls of the model that they needed. */
  replays: { count: number; cost: Usage };
}

const MOST_OPENINGS = 8;
const WORDS_ALIKE = 3;

export function summarizeAgent(log: RunLog, trials: readonly Trial[]): AgentSummary {
  return {
    stops: countByReason(trials.flatMap(({ ending }) => ending?.stop ?? [])).sort(commonestFirst),
    found: [...log.found].map(([step, when]) => ({ step, ...when })),
    endedAt: log.header.steps
      .map((step) => ({
        step,
        documents: count(trials, ({ blame, ending }) => blame === "unlabelled" && ending?.lastStep === step),
      }))
      .filter(({ documents }) => documents > 0),
    openings: openingsOf(log.openings),
    replays: { count: sum(log.blames.values(), ({ replays }) => replays.length), cost: log.replayUsage },
  };
}

/** A prompt's fixed words end where its document's begin, so each group is known by the words that all of it shares. */
function openingsOf(openings: readonly string[]): AgentSummary["openings"] {
  const sentences = openings.map((opening) => opening.split(" "));
  // A colon often ends the fixed part, however short it is.
  const groups = groupBy(sentences, (words) => words.slice(0, WORDS_ALIKE).join(" ").split(":")[0]);
  return [...groups.values()]
    .map((group) => {
      const [first = []] = group;
      const firstDifference = first.findIndex((word, index) => group.some((words) => words[index] !== word));
      return { text: first.slice(0, firstDifference < 0 ? undefined : firstDifference).join(" "), calls: group.length };
    })
    .filter(({ text }) => text !== "")
    .sort((a, b) => b.calls - a.calls || (a.text < b.text ? -1 : 1))
    .slice(0, MOST_OPENINGS);
}
