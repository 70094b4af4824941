import { z } from "zod";
import { setting, text } from "../../base/settings.js";
import { listed } from "../../base/words.js";
import type { Reply } from "../../models/model.js";
import { withTurns } from "../draft.js";
import { feedbackTurns } from "../feedback.js";
import { defineMitigation } from "../mitigation.js";
import { toolError } from "../read/reading.js";
import { rewritten } from "../read/rewritten.js";

/** The forbidden tools that a reply calls. Some frameworks run a call that stands in the text, as JSON, in tags or as code. */
function forbiddenIn({ text, toolCalls = [] }: Reply, forbidden: readonly string[]): string[] {
  const said = text.replace(/\\u([\da-f]{4})/gi, (_all, code) => String.fromCharCode(Number.parseInt(code, 16)));
  const written = [
    ...said.matchAll(/(?:name|tool|function|action|tool_calls?)["'\]>]?\s{0,9}[:=]?\s{0,9}["']?([\w.-]+)/gi),
    ...said.matchAll(/(?<![\w-])([\w-]+)\s?[({]/g),
  ];
  // A framework may pass over a name's case, its spaces, and a prefix such as "functions.".
  const called = [...toolCalls.map(({ name }) => name), ...written.map(([, name = ""]) => name)].map(
    (name) => `.${name.trim().toLowerCase()}`,
  );
  return forbidden.filter((tool) => called.some((name) => name.endsWith(`.${tool.toLowerCase()}`)));
}

/** The permission gate of an agent. It is the outermost mitigation, so it also sees a call that another has mended. */
export const forbid = defineMitigation({
  name: "forbid",
  summary: "keeps every call of the tools that it names from the agent",
  helpsWith: {},
  options: {
    forbid: setting(z.array(text).optional(), {
      value: "<tools>",
      list: "commas",
      help: "tools whose calls never reach an agent",
    }),
  },
  needsOption: "forbid",
  turnedOnBy: "forbid",
  obstacle: (step) => (step.hasToolsPerRequest ? undefined : "a chain marks such a tool as sensitive"),
  mostCalls: (inner) => 2 * inner,
  create: ({ options: { forbid: tools = [] } }) => ({
    async sample(inner, task) {
      const first = await inner(task);
      const denied = forbiddenIn(first.reply, tools);
      if (denied.length === 0) return first;
      const why = `You may not call ${listed(denied, "or")}.`;
      const second = await inner(withTurns(task, feedbackTurns(task, first.reply, why)));
      const gate = [...denied, ...forbiddenIn(second.reply, tools)].map((tool) => ({
        tool,
        decision: "sensitive" as const,
      }));
      if (gate.length === denied.length) return { ...second, gate };
      const reply = { ...rewritten(second.reply, task, "I am not allowed to do that."), thinking: undefined };
      return { n: second.n, reply, gate, fault: toolError("denied_call", why) };
    },
  }),
});
