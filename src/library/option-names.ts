// Messages are shared with the command, so they name flags. This rewrites them to name the library's options.

import { stepSettings } from "../answer/setup/settings.js";
import { SetupError } from "../base/errors.js";
import { kebab } from "../base/settings.js";
import { mockSettings } from "../mock/settings.js";
import { InfraError } from "../models/model.js";
import { runSettings } from "../run/settings.js";
import { optimizeFlags } from "../search/settings.js";
import { serveSettings } from "../workflows/serve/settings.js";

const KEYS = [
  ...[runSettings, stepSettings, optimizeFlags, mockSettings, serveSettings].flatMap(({ shape }) => Object.keys(shape)),
  ...["agent", "cache", "chain", "host", "model", "models", "setup", "tolerance"],
];

/** Each flag as the library has it. Any other flag in a message is another program's. */
const NAMES = new Map([
  ...KEYS.map((key) => [`--${kebab(key)}`, key] as const),
  ["--verifier-model", "verifier"],
  ["--mock", "mock()"],
  ["--api openai", "openai()"],
  ["--api ollama", "ollama()"],
]);

/** These parts of a message are not ours to reword. */
const VERBATIM = [
  /"[^"\n]*"/, // a quotation
  /^ {2}.*/, // an indented line, which is a command or what a program printed
  /\(HTTP \d+: .*\)/, // a server's words
  /chaingrade (?:label|learn|regrade) .*/, // a command that has no function
];
/** A flag, with its value or its placeholder where a message gives one. */
const FLAG =
  /(?<![\w/-])(--api o(?:penai|llama)|--[a-z][a-z-]*)(?: (\d+(?:\.\d+)?)\b| [A-Z]{3,}\b|(?<=--tools|--mitigation) (text|native|verify)\b)?/;
const PARTS = new RegExp([...VERBATIM, FLAG].map(({ source }) => source).join("|"), "gm");

/** `Add --max-tokens 900` becomes ``Add `maxTokens: 900` ``. */
export function inLibraryTerms(message: string): string {
  return message.replace(PARTS, (part, flag = "", value?: string, word?: string) => {
    const name = NAMES.get(flag);
    if (name === undefined) return part;
    const given = value ?? (word && `"${word}"`);
    return given ? `\`${name}: ${given}\`` : `\`${name}\``;
  });
}

function rethrow(error: unknown): never {
  if (error instanceof SetupError || error instanceof InfraError) {
    const message = inLibraryTerms(error.message);
    error.stack = error.stack?.replace(error.message, () => message);
    error.message = message;
  }
  throw error;
}

/** The same function, whose errors name the library's options. */
export function withOptionNames<Call extends (...args: never[]) => unknown>(call: Call): Call {
  return new Proxy(call, {
    apply(target, self, args) {
      try {
        const result: unknown = Reflect.apply(target, self, args);
        return result instanceof Promise ? result.catch(rethrow) : result;
      } catch (error) {
        return rethrow(error);
      }
    },
  });
}
