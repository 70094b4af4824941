import { defineMitigation } from "../mitigation.js";
import { withSystemText } from "../prompt.js";

const HEADING = "\nAvoid these past mistakes:";
const BULLET = "\n- ";

/** The lessons that a system message was given. */
export function lessonsIn(system: string): string[] {
  const start = system.lastIndexOf(HEADING.trimStart());
  return start < 0 ? [] : system.slice(start).split(BULLET).slice(1);
}

/** Adds a step's lessons from earlier runs to its system message. */
export const lessons = defineMitigation({
  name: "lessons",
  summary: "adds reminders of the model's earlier mistakes to the prompt",
  helpsWith: {},
  learnsFrom: "lessons",
  fusable: true,
  create: ({ lessons: lines }) => ({
    adapt(draft) {
      if (draft.role !== "worker" || lines.length === 0) return draft;
      return { ...draft, messages: withSystemText(draft.messages, [HEADING, ...lines].join(BULLET)) };
    },
  }),
});
