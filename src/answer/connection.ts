import { measured } from "../models/measured.js";
import type { MeasuredModel, Model, ModelInfo, Needs, Sampling } from "../models/model.js";
import { withCache } from "../models/with-cache.js";
import { withRetries } from "../models/with-retries.js";
import { type SharedReplies, withSharing } from "../models/with-sharing.js";

/** A model that has passed its checks, behind the transport retry and the cache. */
export interface Connection {
  name: string;
  info: ModelInfo;
  chat: MeasuredModel["chat"];
  relay?: Model["relay"];
  /** Loads the model, the first time that it is called. */
  warmUp(sampling: Sampling, signal: AbortSignal): Promise<void>;
  /** It has thought although it was told not to. */
  thinksUnasked?: boolean;
}

/** What is done with replies, so that no call is paid for twice. */
export interface Reuse {
  /** The cache's folder. It takes only the replies of weights that are known. */
  cache?: string;
  /** The user's word for the weights, where the server names no digest. */
  weights?: string;
  /** The replies of a study's other cells, for weights that are not known. */
  shared?: SharedReplies;
  /** A folder that lasts only until this work is done, and so takes any model's replies. */
  unfinished?: string;
}

export async function connect(model: Model, needs: Needs, reuse: Reuse, signal: AbortSignal): Promise<Connection> {
  const { cache, weights, shared, unfinished } = reuse;
  const described = (await model.describe?.(needs, signal)) ?? {};
  const info = { ...described, digest: described.digest ?? (weights && `${model.name} (vouched for as ${weights})`) };
  let reusing = withRetries(measured(model));
  if (info.digest === undefined && info.server !== undefined) reusing = withSharing(reusing, shared);
  if (cache !== undefined) reusing = withCache(reusing, info, cache);
  if (unfinished !== undefined)
    reusing = withCache(reusing, { ...info, digest: info.digest ?? model.name }, unfinished);

  let warming: Promise<void> | undefined;
  const warmUp: Connection["warmUp"] = async (sampling, until) => {
    warming ??= model.warmUp?.(sampling, until);
    await warming?.catch((error: unknown) => {
      if (!until.aborted) throw error;
    });
  };
  return { name: model.name, info, chat: reusing.chat, relay: model.relay?.bind(model), warmUp };
}

/** False only where the server says so. */
export async function canThink(model: Model, signal: AbortSignal): Promise<boolean> {
  return (await model.describe?.({ nativeTools: false, think: false }, signal))?.canThink !== false;
}
