import { stepSettings } from "../answer/setup/settings.js";
import { fingerprint, sameJson } from "../base/json.js";
import { DEFAULT_SEED } from "../documents/settings.js";
import type { Identity, RunRecord } from "../log/records.js";
import type { Sampling } from "../models/model.js";
import type { Subject } from "./plan.js";
import { DEFAULT_REPEATS } from "./settings.js";

const DEFAULTS = stepSettings.parse({});
const MOST_NAME_CHARACTERS = 60;

/**
 * `<model>_<mitigation or set-up>[_hard]`, with a short hash where the rest of the identity is not the default.
 * `usualSampling` is what the run would have without a chosen limit or context.
 */
export function logNameOf(header: RunRecord, { definition, flags }: Subject, usualSampling: Sampling): string {
  const { identity, hard, model, params = [] } = header;
  const { hardTraps = definition.traps ?? [] } = definition;
  const usual: Identity = {
    ...identity,
    ...(flags.length > 0 && { chain: "", chainVersion: "", prompts: "" }),
    seed: DEFAULT_SEED,
    traps: hard ? identity.traps.filter((trap) => hardTraps.includes(trap)) : [],
    items: null,
    documents: null,
    verifier: null,
    server: identity.server && "ollama",
    attempts: identity.attempts && DEFAULTS.attempts,
    votes: identity.votes && DEFAULTS.votes,
    lessons: null,
    tools: "text",
    sampling: { ...usualSampling, temperature: DEFAULTS.temperature, think: false },
    verifierSampling: undefined,
    mock: identity.mock && { injections: [], recall: 1, falseFlags: 0 },
    audit: identity.audit && { steps: header.steps, repeats: DEFAULT_REPEATS },
    steps: undefined,
    chosen: undefined,
    agent: undefined,
    ...(header.setup && { mitigation: "" }),
  };
  const unusual = Object.entries(identity).filter(([key, value]) => !sameJson(value, Reflect.get(usual, key)));
  const words = [
    model.name.toLowerCase().replace(/:latest$/, ""),
    identity.audit ? "audit" : "",
    header.setup ?? identity.mitigation,
    hard ? "hard" : "",
  ].filter(Boolean);
  const parts = words.map(safeInFileName);
  // Whatever is cut from the name goes into the hash, or two models could share a log.
  const lost = [
    ...parts.filter((part) => part.length > MOST_NAME_CHARACTERS),
    ...words.filter((word) => /\P{ASCII}/u.test(word)),
    ...params,
  ];
  const hash = unusual.length + lost.length > 0 ? [fingerprint([unusual, lost], 6)] : [];
  return [...parts.map((part) => part.slice(0, MOST_NAME_CHARACTERS) || "model"), ...hash].join("_");
}

function safeInFileName(word: string): string {
  const safe = word.replaceAll(",", "+").replace(/[^\w.+]+/g, "-");
  return safe.replace(/^[.-]+/, "");
}
