import { defineMitigation } from "../mitigation.js";

/** A step that needs no model is done by code, from the agent's own earlier answers. */
export const code = defineMitigation({
  name: "code",
  summary: "has the step's own code work out the answer, with no model",
  helpsWith: { tool_error: 3, wrong_value: 1 },
  solves: true,
  obstacle: (step) => (step.compute ? undefined : "it takes reading or judgement, and has no compute()"),
  create: () => ({ solve: ({ steps: [step], input }) => step.compute?.(input) }),
});
