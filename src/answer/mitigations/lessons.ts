import { defineMitigation } from "../mitigation.js";

const HEADING = "\nAvoid these past mistakes:";
const BULLET = "\n- ";

/** The lessons that a system message was given. */
export function lessonsIn(system: string): string[] {
  return system.includes(HEADING) ? system.slice(system.lastIndexOf(HEADING)).split(BULLET).slice(1) : [];
}

/** The reminder: a step's lessons from earlier runs, added to its fixed instructions. */
export const lessons = defineMitigation({
  name: "lessons",
  helpsWith: {},
  learnsFrom: "lessons",
  fusable: true,
  create: ({ lessons: lines }) => ({
    adapt(draft) {
      if (draft.role !== "worker" || lines.length === 0) return draft;
      const reminder = [HEADING, ...lines].join(BULLET);
      return {
        ...draft,
        messages: draft.messages.map((m) => (m.role === "system" ? { ...m, content: m.content + reminder } : m)),
      };
    },
  }),
});
