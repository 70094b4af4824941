import type { MitigationKind } from "../mitigation.js";

/** A step that needs no model is done by code, from the agent's own earlier answers. */
export const code: MitigationKind = {
  name: "code",
  obstacle: (step) => (step.compute ? undefined : "it takes reading or judgement, and has no compute()"),
  create: () => ({ solve: ({ steps: [step], input }) => step.compute?.(input) }),
};
