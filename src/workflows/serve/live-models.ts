import { LRUCache } from "lru-cache";
import type { Connection, ModelAccess, ModelOpener } from "../../answer/connection.js";
import { messageOf } from "../../base/errors.js";
import { measured } from "../../models/measured.js";
import type { Role } from "../../models/model.js";
import type { Program } from "../../run/program.js";
import { changedWeights, connectionsOf, OWN_MODELS } from "../../run/program.js";

// The models of a server that runs for months. No reply is cached, and no call is retried: the agent's client does that.

/** An agent may name any number of models. */
const MOST_KEPT = 64;

export function liveModels(access: ModelAccess): ModelOpener {
  const kept = new LRUCache<string, Promise<Connection | undefined>>({ max: MOST_KEPT });
  const connect = async (name: string, role: Role): Promise<Connection | undefined> => {
    const model = await access.models(name, role);
    return (
      model && {
        name: model.name,
        info: {},
        chat: measured(model).chat,
        relay: model.relay?.bind(model),
        async warmUp() {},
      }
    );
  };
  return {
    access,
    async open(name, role) {
      if (name === undefined) return undefined;
      const connection = kept.get(`${role}/${name}`) ?? connect(name, role);
      kept.set(`${role}/${name}`, connection);
      return connection;
    },
  };
}

/** Asks the server about the set-up's models. It may start after chaingrade does, so a failure is only a warning. */
export async function describeModels(program: Program, { models, signal }: ModelAccess): Promise<string[]> {
  const chosen = connectionsOf(program).filter(({ name }) => name !== OWN_MODELS);
  try {
    for (const { name, info } of chosen) {
      Object.assign(
        info,
        await (await models(name, "worker"))?.describe?.({ nativeTools: false, think: false }, signal),
      );
    }
  } catch (error) {
    return [`${messageOf(error)}\nUntil that is mended, each call gets an error.`];
  }
  return changedWeights(program);
}
