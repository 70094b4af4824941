import type { MitigationKind } from "../mitigation.js";

const HEADING = "\nAvoid these past mistakes:";
const BULLET = "\n- ";

/** The lessons that a system message was given. */
export function lessonsIn(system: string): string[] {
  return system.includes(HEADING) ? system.slice(system.lastIndexOf(HEADING)).split(BULLET).slice(1) : [];
}

/** The reminder: a step's lessons from earlier runs, added to its fixed instructions. */
export const lessons: MitigationKind = {
  name: "lessons",
  fusable: true,
  create: ({ lessonsFor }) => ({
    adapt(draft, task) {
      const lines = task.steps.flatMap(({ name }) => lessonsFor(name));
      if (draft.role !== "worker" || lines.length === 0) return draft;
      const reminder = [HEADING, ...lines].join(BULLET);
      return {
        ...draft,
        messages: draft.messages.map((m) => (m.role === "system" ? { ...m, content: m.content + reminder } : m)),
      };
    },
  }),
};
