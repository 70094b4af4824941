import { defineMitigation } from "../mitigation.js";

/** The refusal: a step's own invariants, checked in code. A refusal buys an attempt, told why. */
export const guard = defineMitigation({
  name: "guard",
  helpsWith: { wrong_value: 2 },
  usesAttempts: true,
  obstacle: (step) => (step.guard ? undefined : "it declares no guard()"),
  create: () => ({
    check(answer, { steps: [step], input }) {
      const refusal = step.guard?.(answer, input);
      return refusal ? { refusal, objection: refusal } : {};
    },
  }),
});
