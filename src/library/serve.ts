import type { z } from "zod";
import { mitigationSettings } from "../answer/setup/settings.js";
import { SetupError } from "../base/errors.js";
import { parseSettings } from "../base/settings.js";
import type { Model } from "../models/model.js";
import { servedModelNamed, serverSettings } from "../models/settings.js";
import type { Agent } from "../program/agent/define-agent.js";
import { serve as startServing } from "../workflows/serve/serve.js";
import { serveSettings } from "../workflows/serve/settings.js";
import type { ModelOptions } from "./models.js";
import { refuseUnknown, setupAndModels } from "./models.js";

/** The other options are the flags of `chaingrade serve`, in camel case. */
export interface ServeOptions
  extends Omit<ModelOptions, "cache">,
    z.input<typeof serveSettings>,
    z.input<typeof serverSettings>,
    z.input<typeof mitigationSettings> {
  model?: Model;
  /** Needed only where the set-up's steps come from a definition. */
  agent?: Agent;
  /** What a client must give as its API key. Any address but loopback needs one. */
  key?: string;
}

export interface Served {
  /** It ends in `/v1`. */
  baseURL: string;
  /** What has changed since the set-up was measured, and any later trouble with the log. */
  warnings: readonly string[];
  /** Takes no more calls, and resolves when those under way have been answered. */
  close(): Promise<void>;
}

const OPTIONS = [serveSettings, serverSettings, mitigationSettings].flatMap(({ shape }) => Object.keys(shape));

/** It writes a log only if `out` is given. A model that is not among the options is taken from the server at `host`. */
export async function serve(options: ServeOptions = {}): Promise<Served> {
  refuseUnknown(options, [...OPTIONS, "setup", "model", "verifier", "models", "agent", "key"], "serve");
  const server = parseSettings(serverSettings, options);
  const { mock, setup, models } = setupAndModels({ ...options, setup: options.setup ?? {} }, "serve", (name) =>
    servedModelNamed(name, server),
  );
  if (mock) throw new SetupError("The mock answers from the truth, and serve() has none. Give it a model.");
  const warnings: string[] = [];
  const inputs = {
    setup: options.setup ? setup : { ...setup, source: undefined },
    models,
    agent: options.agent,
    key: options.key || undefined,
    signal: new AbortController().signal,
    onWarning: (warning: string) => void warnings.push(warning),
  };
  return { ...(await startServing(inputs, parseSettings(serveSettings, options))), warnings };
}
