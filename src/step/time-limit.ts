// Waiting for a chain's own code, which may hang, never settle, or block the thread.

import { createContext, Script } from "node:vm";
import type { Eventual } from "../base/eventual.js";
import { DEFAULT_TIMEOUT } from "../base/limits.js";
import { ChainError } from "./user-code.js";

export interface TimeLimit {
  /** How long one call may take. */
  seconds?: number;
  /** Aborts when the run is stopped. */
  signal?: AbortSignal;
  /** When --max-time runs out, on the clock of `performance.now()`. */
  deadline?: number;
}

/** How long code may still take to return after the run has been stopped. */
const GRACE_MS = 1000;

/** The cause of a ChainError for code that was still at work when the run was stopped. */
class Abandoned extends Error {
  constructor(readonly isInterruption: boolean) {
    super("the run was stopped");
  }
}

export const TIME_IS_UP = new DOMException("--max-time is used up", "TimeoutError");

const abandoned = (what: string, isInterruption: boolean): ChainError =>
  new ChainError(`${what} had not returned when the run was stopped.`, { cause: new Abandoned(isInterruption) });

export function abandonmentIn(error: unknown): Abandoned | undefined {
  return error instanceof ChainError && error.cause instanceof Abandoned ? error.cause : undefined;
}

/** Calls the code. If it times out or outlasts the run, this throws a ChainError that names it as `what`. */
export function callWithTimeLimit<Result>(
  what: string,
  code: () => Eventual<Result>,
  timeLimit: TimeLimit,
): Eventual<Result> {
  const { deadline } = timeLimit;
  const result = deadline === undefined ? code() : untilDeadline(what, code, deadline);
  return result instanceof Promise ? awaitWithin(what, result, timeLimit) : result;
}

/** Wraps a function so that a promise from it is subject to the time limit. Synchronous work is not interrupted. */
export function withTimeLimit<Args extends unknown[], Result>(
  what: string,
  code: (...args: Args) => Eventual<Result>,
  timeLimit: TimeLimit,
): (...args: Args) => Eventual<Result> {
  return (...args) => {
    const result = code(...args);
    return result instanceof Promise ? awaitWithin(what, result, timeLimit) : result;
  };
}

const CALL = new Script("code()");
let sandbox: object | undefined;

/** No timer fires while code blocks the thread, but a script's own timeout ends it. */
function untilDeadline<Result>(what: string, code: () => Result, deadline: number): Result {
  const timeout = Math.ceil(Math.max(0, deadline - performance.now()) + GRACE_MS);
  sandbox ??= createContext();
  try {
    return CALL.runInContext(Object.assign(sandbox, { code }), { timeout, displayErrors: false });
  } catch (error) {
    // The timeout is an Error of the script's own context, which `instanceof` would not recognise.
    throw Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? abandoned(what, false) : error;
  }
}

function awaitWithin<Result>(what: string, pending: Promise<Result>, timeLimit: TimeLimit): Promise<Result> {
  const { seconds = DEFAULT_TIMEOUT, signal } = timeLimit;
  const timers: NodeJS.Timeout[] = [];
  let release = (): void => {};
  return new Promise<Result>((resolve, reject) => {
    const giveUp = (why: string) => () => reject(new ChainError(`${what} ${why}.`));
    // Node has nothing left to wait for, so nothing can settle it any more.
    const onIdle = giveUp("returned a promise that never settles");
    const onStop = (): void =>
      void timers.push(setTimeout(() => reject(abandoned(what, signal?.reason !== TIME_IS_UP)), GRACE_MS));
    timers.push(setTimeout(giveUp(`did not return within ${seconds} s, which is the timeout`), seconds * 1000).unref());
    process.once("beforeExit", onIdle);
    if (signal?.aborted) onStop();
    signal?.addEventListener("abort", onStop);
    release = () => {
      timers.forEach(clearTimeout);
      process.off("beforeExit", onIdle);
      signal?.removeEventListener("abort", onStop);
    };
    pending.then(resolve, reject);
  }).finally(() => release());
}
