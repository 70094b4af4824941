import { messageOf, SetupError } from "../../base/errors.js";
import type { Refusal } from "../../endpoint/apis/api.js";
import { BadRequest } from "../../endpoint/apis/api.js";
import { InfraError } from "../../models/model.js";
import { ServerError } from "../../models/server-error.js";

export const QUEUE_IS_FULL = new BadRequest(
  "Too many requests are waiting. Ask again in a moment.",
  429,
  "rate_limit_exceeded",
);

/** What the agent is told of an error. Its client decides by the status whether to ask again. */
export function refusalFor(error: unknown): Refusal {
  if (error instanceof BadRequest) return error;
  const { cause } = Object(error);
  const given = cause instanceof ServerError ? cause.status : 0;
  // The agent's own key was right, so a refusal of chaingrade's key must not look like one of the agent's.
  const isPassedOn = given >= 400 && given < 600 && ![401, 402, 403].includes(given);
  const message = messageOf(error);
  if (isPassedOn) return { status: given, message };
  if (error instanceof InfraError)
    return { status: error.reason === "timeout" ? 504 : 502, message: `The model server failed: ${message}` };
  return { status: error instanceof SetupError ? (given > 0 ? 502 : 400) : 500, message };
}
