import { setMaxListeners } from "node:events";

/** Lets the calls to one model through, except while that model is being recovered from a hang. */
export class CallGate {
  /** What aborts the calls of each caller's signal. A run's calls share one signal, and joining it for each call is slow. */
  private joined = new WeakMap<AbortSignal, AbortController>();
  private readonly inFlight = new Set<{ either: AbortController }>();
  private recovery: Promise<unknown> | undefined;

  /** Makes the call once the gate is open, and makes it again if `closeDuring` aborted it. */
  async pass<Result>(call: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    for (;;) {
      while (this.recovery) await this.recovery;
      const flight = { either: this.joined.get(signal) ?? this.join(signal) };
      this.inFlight.add(flight);
      try {
        return await call(flight.either.signal);
      } catch (error) {
        if (signal.aborted || !flight.either.signal.aborted) throw error;
      } finally {
        this.inFlight.delete(flight);
      }
    }
  }

  /** Aborts the calls in flight, and holds all calls until `recover` is done. It does nothing if the gate is closed already. */
  async closeDuring(recover: () => Promise<void>): Promise<void> {
    if (this.recovery) return;
    for (const { either } of this.inFlight) either.abort();
    this.joined = new WeakMap();
    const done = recover().finally(() => {
      this.recovery = undefined;
    });
    // A failed recovery is thrown to this caller alone. The waiting calls just go on.
    this.recovery = Promise.allSettled([done]);
    await done;
  }

  /** `AbortSignal.any` with a signal of the gate's own would keep a little memory for each caller, for good. */
  private join(signal: AbortSignal): AbortController {
    const either = new AbortController();
    setMaxListeners(0, either.signal);
    if (signal.aborted) either.abort(signal.reason);
    signal.addEventListener("abort", () => either.abort(signal.reason));
    this.joined.set(signal, either);
    return either;
  }
}
