import { logNameOf } from "../../run/log-name.js";
import { documentFlags, type Planned } from "../../run/plan.js";
import type { RunSettings } from "../../run/settings.js";
import { type AgentDraft, type AgentInputs, draftAgent } from "./draft.js";
import { agentHeader } from "./header.js";
import { type AgentModels, connectAgent } from "./stages.js";

export interface AgentPlan extends Planned, AgentDraft {
  models: AgentModels;
}

export async function planAgent(inputs: AgentInputs, settings: RunSettings): Promise<AgentPlan> {
  const draft = await draftAgent(inputs, settings);
  const models = await connectAgent(draft.stages, { ...inputs, weights: settings.weights, standIn: draft.mock?.model });
  const header = agentHeader(draft, models, inputs);
  return {
    ...{ ...draft, models, header, warnings: [], grader: {} },
    name: logNameOf(header, draft.agent, header.identity.sampling, false),
    server: models.named.flatMap(({ worker }) => worker ?? [])[0]?.info ?? {},
    chainFlags: [...(inputs.chainFlags ?? []), ...documentFlags(settings)],
  };
}
