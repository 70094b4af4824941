import type { Searcher } from "../../../search/searcher.js";
import { resultGrader } from "../grade/result.js";
import { expectedOf } from "../grade/tries.js";
import type { LoadedAgent } from "../teach.js";
import { definitionHash } from "../teach.js";
import { agentOptions } from "./options.js";
import { AgentSearch } from "./search.js";

export function agentSearcher(loaded: LoadedAgent, flags: readonly string[]): Searcher {
  const { agent, origin } = loaded;
  const defined = Object.keys(agent.definition.steps ?? {});
  return {
    shipWith: ["serve", ...(defined.length > 0 ? flags : [])],
    answerOf(timeLimit) {
      const results = resultGrader(agent, timeLimit);
      return (document) => expectedOf(results, document);
    },
    async plan(inputs) {
      const { split, models, settings } = inputs;
      const promptsHash = definitionHash(agent, origin);
      // Only the server can say whether a model thinks, so the most runs allow for that.
      const options = agentOptions(inputs, () => true);
      const tuned = split.tune.length;
      // A step can be searched twice: from a winner that calls no tool, and from the best option that does.
      const atStep = 2 * tuned * (options.length - 1 + settings.instructions.length * options.length);
      return {
        steps: [{ name: "every step", options }],
        work: {
          unit: "runs",
          fewest: tuned,
          most:
            tuned * options.length +
            (split.teach.length + split.corrections.length) * models.length +
            defined.length * atStep,
          forEachFoundStep: atStep,
        },
        identity: [promptsHash, options, settings.instructions, settings.forbid],
        run: async (context) => ({ ...(await new AgentSearch(loaded, inputs, context).run()), promptsHash }),
      };
    },
  };
}
