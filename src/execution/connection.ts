import { measured } from "../models/measured.js";
import type { MeasuredModel, Model, ModelInfo, Needs } from "../models/model.js";
import { withCache } from "../models/with-cache.js";
import { withRetries } from "../models/with-retries.js";

/** A model that has passed its checks, behind the transport retry and the cache. */
export interface Connection {
  name: string;
  info: ModelInfo;
  chat: MeasuredModel["chat"];
  warmUp: Model["warmUp"];
}

export async function connect(
  model: Model,
  needs: Needs,
  cache: string | undefined,
  signal: AbortSignal,
): Promise<Connection> {
  const info = (await model.describe?.(needs, signal)) ?? {};
  const patient = withRetries(measured(model));
  const { chat } = cache === undefined ? patient : withCache(patient, info, cache);
  return { name: model.name, info, chat, warmUp: model.warmUp?.bind(model) };
}

/** False only where the server says so. */
export async function canThink(model: Model, signal: AbortSignal): Promise<boolean> {
  return (await model.describe?.({ nativeTools: false, think: false }, signal))?.canThink !== false;
}
