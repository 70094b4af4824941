import { z } from "zod";
import { setting, text } from "../base/settings.js";

/** Which chain. */
export const chainSettings = z.object({
  chain: setting(text.optional(), {
    value: "<file>",
    isPath: true,
    help: "your own chain, a .ts or .js file (default: the expense chain)",
  }),
  param: setting(z.array(text).optional(), {
    value: "<key=value>",
    list: "repeats",
    help: "a parameter for that file's default export; repeatable",
  }),
});

/** In place of a chain. */
export const agentSettings = z.object({
  agent: setting(text.optional(), {
    value: "<file>",
    isPath: true,
    help: "an agent that you already have: a .ts or .js file with defineAgent",
  }),
  expect: setting(z.array(text).optional(), {
    value: "<columns>",
    list: "commas",
    help: "the columns that the answer must match. For an agent, put its command last, after --. Without one, they make a chain of one step",
  }),
});

export type ChainSettings = z.output<typeof chainSettings>;
