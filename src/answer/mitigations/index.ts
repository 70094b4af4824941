import type { MitigationKind } from "../mitigation.js";
import { calculate } from "./calculate.js";
import { code } from "./code.js";
import { constrain } from "./constrain.js";
import { copy } from "./copy.js";
import { example } from "./example.js";
import { forbid } from "./forbid.js";
import { fuse } from "./fuse.js";
import { ground } from "./ground.js";
import { guard } from "./guard.js";
import { json } from "./json.js";
import { lessons } from "./lessons.js";
import { locate } from "./locate.js";
import { loopGuardAtCalls } from "./loop-guard.js";
import { near } from "./near.js";
import { reason } from "./reason.js";
import { repair } from "./repair.js";
import { retry } from "./retry.js";
import { split } from "./split.js";
import { verify } from "./verify.js";
import { vote } from "./vote.js";

/** In the order in which they nest, however a user lists them. An earlier sampler wraps a later one. */
const LIST = [
  forbid,
  loopGuardAtCalls,
  near,
  example,
  lessons,
  constrain,
  json,
  split,
  vote,
  calculate,
  reason,
  ground,
  copy,
  locate,
  repair,
  retry,
  guard,
  verify,
  code,
  fuse,
] as const;

export const MITIGATIONS: readonly MitigationKind[] = LIST;

type AllOptions<Kinds> = Kinds extends readonly [infer First extends MitigationKind, ...infer Rest]
  ? NonNullable<First["options"]> & AllOptions<Rest>
  : unknown;

/** The mitigations' own settings, with their types. */
export const MITIGATION_OPTIONS: AllOptions<typeof LIST> = Object.assign(
  {},
  ...MITIGATIONS.map(({ options }) => options),
);
