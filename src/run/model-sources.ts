import type { ModelAccess } from "../answer/connection.js";
import { cacheSettings } from "../answer/setup/settings.js";
import { SetupError } from "../base/errors.js";
import { parseSettings } from "../base/settings.js";
import { type MockSettings, mockSettings, mockSwitch } from "../mock/settings.js";
import { servedModelNamed, serverSettings } from "../models/settings.js";

export const CACHE_FOLDER = "runs/.cache";

export interface Models extends Pick<ModelAccess, "models" | "cache"> {
  /** If present, the mock answers in place of every worker model. */
  mock?: MockSettings;
}

/** The server, the mock and the cache that a command's flags ask for. */
export function modelsFrom(flags: Record<string, unknown>): Models {
  const server = parseSettings(serverSettings, flags);
  const { mock } = parseSettings(mockSwitch, flags);
  if (mock && flags.model !== undefined) throw new SetupError("Give --model or --mock, not both.");
  if (!mock && Object.keys(mockSettings.shape).some((key) => flags[key] !== undefined)) {
    throw new SetupError("--inject, --recall and --false-flags shape the mock. Add --mock, or leave them out.");
  }
  return {
    // The mock stands in for a set-up's verifiers too, but can be checked by a real one that a flag names.
    models: async (name) => (mock && flags.verifierModel === undefined ? undefined : servedModelNamed(name, server)),
    mock: mock ? parseSettings(mockSettings, flags) : undefined,
    cache: parseSettings(cacheSettings, flags).cache ? CACHE_FOLDER : undefined,
  };
}
