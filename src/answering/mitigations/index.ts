import type { MitigationKind } from "../mitigation.js";
import { code } from "./code.js";
import { constrain } from "./constrain.js";
import { example } from "./example.js";
import { fuse } from "./fuse.js";
import { guard } from "./guard.js";
import { json } from "./json.js";
import { lessons } from "./lessons.js";
import { retry } from "./retry.js";
import { verify } from "./verify.js";
import { vote } from "./vote.js";

/** In the order in which they nest, however a user lists them. */
export const MITIGATIONS: readonly MitigationKind[] = [
  example,
  lessons,
  constrain,
  json,
  vote,
  retry,
  guard,
  verify,
  code,
  fuse,
];
