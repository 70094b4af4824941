import type { MitigationKind } from "../mitigation.js";

/** The reminder: a step's lessons from earlier runs, added to its fixed instructions. */
export const lessons: MitigationKind = {
  name: "lessons",
  fusable: true,
  create: ({ lessonsFor }) => ({
    shape(draft, task) {
      const lines = task.steps.flatMap(({ name }) => lessonsFor(name)).map((lesson) => `- ${lesson}`);
      if (draft.role !== "worker" || lines.length === 0) return draft;
      const reminder = ["", "Avoid these past mistakes:", ...lines].join("\n");
      return {
        ...draft,
        messages: draft.messages.map((m) => (m.role === "system" ? { ...m, content: m.content + reminder } : m)),
      };
    },
  }),
};
