// Before 0.32.15, a parser error can leave a model's slot in Ollama taken for good, while every check looks fine.
// Unloading the model frees it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "./host.js";
import type { SendOptions } from "./http.js";
import { loadedModel } from "./ollama-checks.js";
import { ollamaClient } from "./ollama-client.js";

const PAUSE_MILLISECONDS = 50;

/** Whether the model is loaded. It is false for a server that is not Ollama. */
export async function isLoaded(host: Host, model: string, options: SendOptions): Promise<boolean> {
  const loaded = await loadedModel(host, model, options).catch(() => options.signal.throwIfAborted());
  return loaded !== undefined;
}

/**
 * Ollama answers at once, but unloads later, and only while no call holds the model. A call that comes in between
 * gets the hanging model and keeps it loaded, so this waits until it has gone. Another client may hold it for any
 * time, so the wait has a limit.
 */
export async function unload(host: Host, model: string, options: SendOptions): Promise<void> {
  const { signal, timeout } = options;
  const deadline = performance.now() + timeout * 1000;
  for (;;) {
    await ollamaClient(host, options)
      .chat({ model, messages: [], keep_alive: 0 })
      .catch(() => signal.throwIfAborted());
    if (!(await isLoaded(host, model, options)) || performance.now() > deadline) return;
    await sleep(PAUSE_MILLISECONDS);
  }
}
