import type { z } from "zod";
import { type NamedSetup, type Setup, withFlags } from "../answer/setup/setup.js";
import { parseSetup, readSetup } from "../answer/setup/setup-file.js";
import { SetupError } from "../base/errors.js";
import { parseSettings } from "../base/settings.js";
import { expenseChain } from "../expense/chain.js";
import { type MockSettings, mockSettings } from "../mock/settings.js";
import type { Model } from "../models/model.js";
import { ollama } from "../models/ollama.js";
import type { Agent } from "../program/agent/define-agent.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { chainForColumns } from "../program/chain/sheet/load.js";
import type { Models } from "../run/model-sources.js";

/** Given in place of a model, it selects the mock. */
export interface Mock {
  readonly mock: MockSettings;
}

/** The oracle: perfect unless faults are injected. Its figures are marked as simulated. */
export function mock(options: z.input<typeof mockSettings> = {}): Mock {
  return { mock: parseSettings(mockSettings, options) };
}

export interface ModelOptions {
  /** A set-up's file, or the set-up itself. */
  setup?: string | Setup;
  /** The model of each step that the set-up names none for. */
  model?: Model | Mock;
  verifier?: Model;
  /** The models that the set-up names. A name that is not among them is taken from Ollama. */
  models?: readonly Model[];
  /** A folder in which to share calls between runs. Without it, none is shared. */
  cache?: string;
}

export interface SubjectOptions {
  /** The default is the expense chain. */
  chain?: Chain;
  /** In place of a chain. Its `run` is called in this process, so it can be stopped only if it heeds its signal. */
  agent?: Agent;
  /** In place of either: the columns of `documents` that a chain of one step is made from. */
  expect?: readonly string[];
}

let builtIn: Chain | undefined;

export const COMMON_OPTIONS = ["chain", "agent", "expect", "setup", "model", "verifier", "models", "cache", "signal"];

/** In this file, `caller` is the name of the library's function, for a message. */
export function refuseUnknown(options: object, known: string[], caller: string, fix = "Check its spelling."): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown) throw new SetupError(`${caller}() has no option "${unknown}". ${fix}`);
}

/** `held` is the set-up, which may hold a chain of its own. */
export function chainOrAgent(options: SubjectOptions, caller: string, held?: Setup): Chain | Agent {
  const { chain, agent, expect = held?.fields && Object.keys(held.fields) } = options;
  if (chain && agent) throw new SetupError(`${caller}() takes a chain or an agent, not both.`);
  if ((chain ?? agent) && options.expect)
    throw new SetupError(`${caller}() takes expect in place of a chain or an agent.`);
  const given = chain ?? agent;
  if (given) return given;
  // In apply(), `text` is a document and not the name of a column.
  if (expect) return chainForColumns(expect, "documents" in options ? options : {}, held);
  builtIn ??= expenseChain();
  return builtIn;
}

const isModel = (value: unknown): value is Model =>
  typeof Object(value).chat === "function" && typeof Object(value).name === "string";

/** Options that a set-up has too, such as `mitigation`, fill in what the set-up leaves open. */
export function setupAndModels(
  options: ModelOptions,
  caller: string,
  served = async (model: string): Promise<Model> => ollama({ model }),
): Models & { setup: NamedSetup } {
  const { setup, model, verifier, models = [], cache } = options;
  const isMock = typeof model === "object" && model !== null && "mock" in model;
  if (!(isMock || isModel(model) || (model === undefined && setup !== undefined))) {
    throw new SetupError(
      `${caller}() needs a model: ollama({ model }), openai({ model, host }), mock(), or your own { name, chat }.`,
    );
  }
  const worker = isMock ? undefined : model;
  const given = typeof setup === "string" ? readSetup(setup) : setup && parseSetup(setup, "setup", (key) => key);
  // A run's identity records a verifier only if it is another object than the worker, so the same one is copied.
  const own = { worker, verifier: verifier && verifier === worker ? boundTo(verifier) : verifier };
  return {
    setup: withFlags({ ...options, model: worker?.name, verifierModel: verifier?.name }, given),
    async models(name, role) {
      const found = [own[role], ...models].find((candidate) => candidate?.name.trim() === name);
      return found ?? (isMock ? undefined : served(name));
    },
    mock: isMock ? model.mock : undefined,
    cache,
  };
}

function boundTo(model: Model): Model {
  return {
    name: model.name,
    chat: model.chat.bind(model),
    describe: model.describe?.bind(model),
    warmUp: model.warmUp?.bind(model),
    relay: model.relay?.bind(model),
  };
}
