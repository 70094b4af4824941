import type { MitigationKind } from "../mitigation.js";

/** An error that code can see gets another attempt, told what was wrong. It cannot see a wrong value. */
export const retry: MitigationKind = {
  name: "retry",
  usesAttempts: true,
  fusable: true,
  create: () => ({ retriesFaults: true }),
};
