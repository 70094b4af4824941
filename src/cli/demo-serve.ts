// The end of the demo: a set-up is served, and the agent calls it as it would in production.

import { rmSync } from "node:fs";
import { readSetup } from "../answer/setup/setup-file.js";
import { sameJson } from "../base/json.js";
import { inTurn, present } from "../base/lists.js";
import { readRecords } from "../log/read-records.js";
import type { CallRecord, LogRecord } from "../log/records.js";
import { isServedLog } from "../log/served-log.js";
import type { Model } from "../models/model.js";
import type { Agent } from "../program/agent/define-agent.js";
import { serve } from "../workflows/serve/serve.js";
import { serveSettings } from "../workflows/serve/settings.js";
import { note } from "./output.js";

/** The mock needs a truth, which production has not. So this gives the replies that it gave in the confirmation. */
function replaying(calls: readonly CallRecord[]): Model {
  return {
    name: "mock",
    async chat({ messages, tag }) {
      const made = calls.find(
        (call) => call.role === tag.role && call.n === tag.n && sameJson(call.messages, messages),
      );
      return present(made, "logged call").reply;
    },
  };
}

export async function serveConfirmed(
  agent: Agent,
  setupPath: string,
  confirmation: string,
  out: string,
): Promise<void> {
  const records: LogRecord[] = [];
  Array.from(readRecords(confirmation, (record) => records.push(record)));
  const model = replaying(records.filter((record) => record.type === "call"));
  const { signal } = new AbortController();
  const inputs = {
    agent,
    setup: readSetup(setupPath),
    models: async () => model,
    simulated: true,
    signal,
    onWarning: note,
  };
  if (isServedLog(out)) rmSync(out);
  const { baseURL, close } = await serve(inputs, serveSettings.parse({ port: 0, out }));
  const run = present(agent.definition.run, "run()");
  const texts = records.flatMap((record) => (record.type === "document" ? record.text : []));
  await inTurn(texts, async (text) => run(text, { baseURL, ollamaHost: baseURL.replace(/\/v1$/, ""), signal })).finally(
    close,
  );
}
