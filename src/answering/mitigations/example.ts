import { defineMitigation } from "../mitigation.js";
import { answerTurn } from "../prompt.js";

/** One worked example as an earlier turn. It is the same for every document, so the server reads it once a wave. */
export const example = defineMitigation({
  name: "example",
  helpsWith: { format_error: 2, tool_error: 1, wrong_value: 3 },
  learnsFrom: "examples",
  fusable: true,
  create: ({ examples }) => ({
    adapt(draft, task) {
      // Never the task's own document, where there is another.
      const chosen = examples.find(({ document }) => document !== task.document) ?? examples[0];
      if (draft.role !== "worker" || !chosen) return draft;
      const { data, answer } = chosen;
      return {
        ...draft,
        messages: draft.messages.toSpliced(1, 0, { role: "user", content: data }, answerTurn(task.brief, answer)),
      };
    },
  }),
});
