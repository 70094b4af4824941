import { measured } from "../models/measured.js";
import type { MeasuredModel, Model, ModelInfo, Needs, Role, Sampling } from "../models/model.js";
import { withCache } from "../models/with-cache.js";
import { withRetries } from "../models/with-retries.js";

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

/** The model of a name in a set-up. For a verifier, undefined leaves that role to the worker. */
type ModelSource = (name: string, role: Role) => Promise<Model | undefined>;

/** Where models come from, and where their replies are kept so that no call is paid for twice. */
export interface ModelAccess {
  models: ModelSource;
  /** Is used as every step's worker model, whatever model the set-up names. */
  standIn?: Model;
  /** The cache's folder. It takes only the replies of weights that are known. */
  cache?: string;
  /** The user's label for the weights, where the server names no digest. */
  weights?: string;
  /** A folder for the replies of unknown weights. They cannot go stale there, since it is removed when the work is done. */
  replyFolder?: string;
  signal: AbortSignal;
}

export type ModelOpener = Pick<Connections, "open" | "access">;

/** Finds and connects each model once, however many steps use it. */
export class Connections {
  private readonly models = new Map<string, Promise<Model | undefined>>();
  private readonly connections = new Map<Model, Promise<Connection>>();
  private readonly checks = new Map<string, Promise<ModelInfo | undefined>>();

  constructor(readonly access: ModelAccess) {}

  /** Undefined if there is no such model. It throws a SetupError if the model cannot do what is needed. */
  async open(name: string | undefined, role: Role, needs: Partial<Needs> = {}): Promise<Connection | undefined> {
    const { standIn, models, signal } = this.access;
    const key = `${role}/${name}`;
    const model =
      (role === "worker" && standIn) ||
      (name === undefined ? undefined : await cached(this.models, key, () => models(name, role)));
    if (!model) return undefined;
    const { nativeTools = false, think = false } = needs;
    const info = await cached(this.checks, `${key}/${nativeTools}/${think}`, async () =>
      model.describe?.({ nativeTools, think }, signal),
    );
    return cached(this.connections, model, async () => connect(model, info, model === standIn ? {} : this.access));
  }
}

function cached<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

function connect(
  model: Model,
  described: ModelInfo = {},
  { cache, weights, replyFolder }: Partial<ModelAccess>,
): Connection {
  const digest = described.digest ?? (weights && `${model.name} (vouched for as ${weights})`);
  const info = { ...described, digest };
  const folder = (digest !== undefined && cache) || replyFolder;
  const retrying = withRetries(measured(model));
  const { chat } = folder ? withCache(retrying, { ...info, digest: digest ?? model.name }, folder) : retrying;

  let warming: Promise<void> | undefined;
  const warmUp: Connection["warmUp"] = async (sampling, signal) => {
    warming ??= model.warmUp?.(sampling, signal);
    await warming?.catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  };
  return { name: model.name, info, chat, relay: model.relay?.bind(model), warmUp };
}
