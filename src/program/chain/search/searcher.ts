import { briefsHash } from "../../../answer/stage.js";
import type { Searcher } from "../../../search/searcher.js";
import type { Chain } from "../define/define-chain.js";
import { finalAnswers } from "../grade/perfect-agent.js";
import { planChain } from "./plan.js";
import { searchChain } from "./search.js";

export function chainSearcher(chain: Chain, flags: readonly string[]): Searcher {
  return {
    shipWith: ["apply", ...(chain.fields ? [] : flags), "--documents", "PATH"],
    fields: chain.fields,
    answerOf: (timeLimit) => finalAnswers(chain, timeLimit),
    async plan(inputs) {
      const plan = await planChain(chain, inputs);
      const { top, options } = plan;
      return {
        steps: plan.steps.map(({ visible: { name } }, index) => ({ name, options: options[index] ?? [] })),
        work: { unit: "calls", ...plan.calls },
        identity: [briefsHash((await plan.assemblyWith(top, 0, {})).stages), top, options],
        run: (context) => searchChain(plan, context),
      };
    },
  };
}
