// The library's functions as they are exported, with errors that name its options and not the command's flags.

import { ollama as ollamaModel } from "../models/ollama.js";
import { openai as openaiModel } from "../models/openai.js";
import { apply as applyToText } from "./apply.js";
import * as log from "./log.js";
import { mock as mockModel } from "./models.js";
import { optimize as findSetup } from "./optimize.js";
import { withOptionNames } from "./option-names.js";
import { run as measure } from "./run.js";
import type { Served, ServeOptions } from "./serve.js";

export const run = withOptionNames(measure);
export const apply = withOptionNames(applyToText);
export const optimize = withOptionNames(findSetup);
export const readLog = withOptionNames(log.readLog);
export const summarize = withOptionNames(log.summarize);
export const compare = withOptionNames(log.compare);
export const mock = withOptionNames(mockModel);
export const ollama = withOptionNames(ollamaModel);
export const openai = withOptionNames(openaiModel);
// Its metrics take long to load, so only a program that serves pays for them.
export const serve = withOptionNames(
  async (options?: ServeOptions): Promise<Served> => (await import("./serve.js")).serve(options),
);
