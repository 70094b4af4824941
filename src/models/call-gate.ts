import { setMaxListeners } from "node:events";

/** Lets the calls to one model through, except while that model is being recovered from a hang. */
export class CallGate {
  private closing = new AbortController();
  /** Each caller's signal, joined with `closing`. A run's calls share one signal, and joining it for each call is slow. */
  private joined = new WeakMap<AbortSignal, AbortSignal>();
  private recovery: Promise<unknown> | undefined;

  /** Makes the call once the gate is open, and makes it again if `closeDuring` aborted it. */
  async pass<Result>(call: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    for (;;) {
      while (this.recovery) await this.recovery;
      const either = this.joined.get(signal) ?? this.join(signal);
      try {
        return await call(either);
      } catch (error) {
        if (signal.aborted || !either.aborted) throw error;
      }
    }
  }

  /** Aborts the calls in flight, and holds all calls until `recover` is done. It does nothing if the gate is closed already. */
  async closeDuring(recover: () => Promise<void>): Promise<void> {
    if (this.recovery) return;
    this.closing.abort();
    this.closing = new AbortController();
    this.joined = new WeakMap();
    const done = recover().finally(() => {
      this.recovery = undefined;
    });
    // A failed recovery is thrown to this caller alone. The waiting calls just go on.
    this.recovery = Promise.allSettled([done]);
    await done;
  }

  private join(signal: AbortSignal): AbortSignal {
    const either = AbortSignal.any([signal, this.closing.signal]);
    setMaxListeners(0, either);
    this.joined.set(signal, either);
    return either;
  }
}
