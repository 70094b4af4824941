// The process in which an agent's `run` does its work. It is handed one text at a time, and no truth.

import { AsyncLocalStorage } from "node:async_hooks";
import { asJson } from "../base/json.js";
import type { Address } from "../endpoint/agent-context.js";
import { thrownMessage } from "../endpoint/crash-message.js";
import { addressVariables } from "../endpoint/environment.js";
import type { HostMessage } from "../endpoint/processes.js";
import { loadAgent } from "./load.js";

const [path = "", ...param] = process.argv.slice(2);
const { run } = (await loadAgent(path, param)).definition;
const ownFinish = new AsyncLocalStorage<(message: HostMessage) => void>();
let finishCurrent: ((message: HostMessage) => void) | undefined;

// An uncaught error ends the try whose code caused it. If that try is over, it must not count against the next.
process.on("uncaughtException", (error) => (ownFinish.getStore() ?? finishCurrent)?.({ error: thrownMessage(error) }));
process.on("message", ({ text, ...address }: Address & { text: string }) => {
  const over = new AbortController();
  const finish = (message: HostMessage): void => {
    if (!over.signal.aborted) process.send?.(message);
    over.abort();
  };
  finishCurrent = finish;
  Object.assign(process.env, addressVariables(address));
  ownFinish.run(finish, async () => {
    try {
      finish({ answer: asJson(await run?.(text, { ...address, signal: over.signal })) });
    } catch (error) {
      finish({ error: thrownMessage(error) });
    }
  });
});
process.send?.({});
