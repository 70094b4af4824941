import { LIMITS } from "../../base/limits.js";
import { setting, wholeNumber } from "../../base/settings.js";
import { textKey } from "../../step/text-key.js";
import { withExamples } from "../example-turns.js";
import { defineMitigation } from "../mitigation.js";

/** Worked examples as earlier turns. They are the same for every document, so the server reads them once a wave. */
export const example = defineMitigation({
  name: "example",
  summary: "shows the model worked examples before the real input",
  helpsWith: { format_error: 2, tool_error: 1, wrong_value: 3 },
  options: {
    examples: setting(wholeNumber(1, LIMITS.examples).default(1), {
      value: "<k>",
      help: "worked examples for example",
    }),
  },
  learnsFrom: "examples",
  fusable: true,
  create: ({ examples, options }) => ({
    adapt(draft, task) {
      if (draft.role !== "worker") return draft;
      // An example must not give the answer away, so one from this very document or piece is passed over.
      const others = examples.filter(({ data, document }) =>
        task.piece ? textKey(data) !== textKey(task.data) : document !== task.document,
      );
      const chosen = (others.length > 0 || task.piece ? others : examples).slice(0, options.examples);
      return withExamples(draft, task, chosen);
    },
  }),
});
