import { z } from "zod";
import { LIMITS } from "../../base/limits.js";
import { flag, setting, text, wholeNumber } from "../../base/settings.js";

export const KEY_VARIABLE = "CHAINGRADE_SERVE_KEY";

export const serveSettings = z.object({
  port: setting(wholeNumber(0, 65_535).default(8600), { value: "<n>", help: "the port; 0 takes a free one" }),
  listen: setting(text.default("127.0.0.1"), {
    value: "<address>",
    help: `any but loopback needs a key in ${KEY_VARIABLE}`,
  }),
  concurrency: setting(wholeNumber(1, LIMITS.servedRequests).default(256), {
    value: "<n>",
    help: "requests that are answered at once",
  }),
  queue: setting(wholeNumber(0, LIMITS.servedRequests).default(1024), {
    value: "<n>",
    help: "further requests that may wait; any more get 429",
  }),
  out: setting(text.optional(), {
    value: "<file.jsonl>",
    help: "the log, which is added to (default: runs/serve.jsonl)",
  }),
  keepText: setting(flag.default(false), { help: "also write each prompt and reply to the log" }),
});

export type ServeSettings = z.output<typeof serveSettings>;
