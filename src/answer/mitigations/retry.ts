import { defineMitigation, needsTwoAttempts } from "../mitigation.js";

/** An error that code can see gets another attempt, told what was wrong. It cannot see a wrong value. */
export const retry = defineMitigation({
  name: "retry",
  summary: "asks again after an error that code can see, and says what was wrong",
  prefersSchema: true,
  helpsWith: { format_error: 3, tool_error: 2 },
  refusal: needsTwoAttempts("retry"),
  usesAttempts: true,
  fusable: true,
  create: () => ({ retriesFaults: true }),
});
