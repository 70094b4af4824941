import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../base/limits.js";
import { InfraError, type MeasuredModel } from "./model.js";

const PAUSES_MS = [250, 500, 1000, 2000, 4000];
/** No retry starts later than this after the first failure, so slow failures get fewer. */
const GIVE_UP_MS = 9000;

/** Repeats a call that the infrastructure lost. This is not the `retry` mitigation: the request is the same. */
export function withRetries(
  model: MeasuredModel,
  wait = (ms: number, signal: AbortSignal): Promise<void> => sleep(ms, undefined, { signal }),
): MeasuredModel {
  // A pause that the server asks for holds every call, not only the one that it turned away.
  let notBefore = 0;
  return {
    name: model.name,
    async chat(request, signal) {
      let firstFailure: number | undefined;
      for (let retries = 0; ; retries++) {
        if (notBefore > performance.now()) await wait(Math.ceil(notBefore - performance.now()), signal);
        try {
          const reply = await model.chat(request, signal);
          return retries === 0 ? reply : { ...reply, transportRetries: retries };
        } catch (error) {
          if (!(error instanceof InfraError)) throw error;
          error.transportRetries = retries;
          const { retryable, retryAfter = 0 } = error;
          const pause = PAUSES_MS[retries];
          if (!retryable || retryAfter > LIMITS.retryAfterSeconds) throw error;
          notBefore = Math.max(notBefore, performance.now() + retryAfter * 1000);
          // A pause that the server asked for does not count towards giving up.
          firstFailure = retryAfter > 0 ? notBefore : (firstFailure ?? performance.now());
          if (pause === undefined || performance.now() + pause - firstFailure > GIVE_UP_MS) throw error;
          if (retryAfter === 0) await wait(pause, signal);
        }
      }
    },
  };
}
