import { inspect } from "node:util";
import { messageOf, SetupError } from "../base/errors.js";
import type { Eventual } from "../base/eventual.js";
import { redactData } from "../base/secrets.js";

/** A fault in a chain's own code. It is never counted against the model. */
export class ChainError extends SetupError {
  override name = "ChainError";

  constructor(
    readonly fault: string,
    options: { cause?: unknown; document?: number | string } = {},
  ) {
    const where = options.document === undefined ? "" : ` on document ${options.document}`;
    const advice = "This is not the model's doing. Fix the chain, then run again.";
    super(`The chain's own code failed${where}: ${fault}\n${advice}`, { cause: options.cause });
  }
}

/** Turns an exception from a chain's code into a ChainError that names the file and line that threw it. */
export function chainFault(where: string, cause: unknown): ChainError {
  if (cause instanceof ChainError) return cause;
  const frames = cause instanceof Error ? (cause.stack?.split("\n") ?? []) : [];
  const place = frames.map((frame) => /^\s+at (?:.*\()?(.+:\d+):\d+\)?$/.exec(frame)?.[1]).find(Boolean);
  // Node prints an uncaught error with its cause, so a cause that holds a secret is left out.
  const printed = inspect(cause);
  const options = redactData(printed) === printed ? { cause } : {};
  return new ChainError(`${where} threw "${messageOf(cause)}"${place ? ` (${place})` : ""}.`, options);
}

/** Wraps one of a chain's functions, so that what it throws is reported as the chain's. */
export function ownCode<Args extends unknown[], Result>(
  where: string,
  code: (...args: Args) => Result,
): (...args: Args) => Result {
  const guarded = ownEventualCode(where, code);
  return (...args) => {
    const result = guarded(...args);
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw new ChainError(
      `${where} returned a promise. Only input(), expect(), compare() and a tool's run() may be async.`,
    );
  };
}

/** As `ownCode`, for a function that may be async. */
export function ownEventualCode<Args extends unknown[], Result>(
  where: string,
  code: (...args: Args) => Eventual<Result>,
): (...args: Args) => Eventual<Result> {
  const fail = (cause: unknown): never => {
    throw chainFault(where, cause);
  };
  return (...args) => {
    try {
      const result = code(...args);
      return result instanceof Promise ? result.catch(fail) : result;
    } catch (cause) {
      return fail(cause);
    }
  };
}

/** Adds the document to a chain's fault, and passes any other error on. */
export function onDocument(id: number | string, error: unknown): unknown {
  return error instanceof ChainError ? new ChainError(error.fault, { cause: error.cause, document: id }) : error;
}
