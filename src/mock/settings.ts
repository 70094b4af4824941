import { z } from "zod";
import { flag, numberFrom, setting, text } from "../base/settings.js";

export const mockSettings = z.object({
  /** Each as `STEP=CLASS[@RATE]`. */
  inject: setting(z.array(text).default([]), {
    value: "<step=class[@rate]>",
    list: "repeats",
    help: "format_error, tool_error, wrong_value or infra_error; repeatable",
  }),
  recall: setting(numberFrom(0, 1).default(1), {
    value: "<rate>",
    help: "share of wrong answers that its verifier fails",
  }),
  falseFlags: setting(numberFrom(0, 1).default(0), {
    value: "<rate>",
    help: "share of right answers that its verifier fails",
  }),
});

export const mockSwitch = z.object({
  mock: setting(flag.default(false), { help: "an oracle in place of a model, perfect unless faults are injected" }),
});

export type MockSettings = z.output<typeof mockSettings>;
