import { defineMitigation } from "../mitigation.js";

/** Checks a step's own invariants in code. After a refusal the model is told why, and gets another attempt. */
export const guard = defineMitigation({
  name: "guard",
  summary: "has code check the answer, and asks again if it is refused",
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
