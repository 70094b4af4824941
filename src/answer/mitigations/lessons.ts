import type { Message } from "../../models/model.js";
import { defineMitigation } from "../mitigation.js";

const HEADING = "\nAvoid these past mistakes:";
const BULLET = "\n- ";

/** The lessons that a system message was given. */
export function lessonsIn(system: string): string[] {
  return system.includes(HEADING) ? system.slice(system.lastIndexOf(HEADING)).split(BULLET).slice(1) : [];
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
      const reminder = [HEADING, ...lines].join(BULLET);
      const [first, ...rest] = draft.messages;
      const messages: Message[] =
        first?.role === "system"
          ? [{ ...first, content: first.content + reminder }, ...rest]
          : [{ role: "system", content: reminder }, ...draft.messages];
      return { ...draft, messages };
    },
  }),
});
