import type { MitigationKind } from "../mitigation.js";
import { answerTurn } from "../prompt.js";

/** One worked example as an earlier turn. It is the same for every document, so the server reads it once a wave. */
export const example: MitigationKind = {
  name: "example",
  fusable: true,
  create: ({ exampleFor }) => ({
    adapt(draft, task) {
      if (draft.role !== "worker") return draft;
      const { data, written } = exampleFor(task);
      return {
        ...draft,
        messages: draft.messages.toSpliced(1, 0, { role: "user", content: data }, answerTurn(task.brief, written)),
      };
    },
  }),
};
