import { setMaxListeners } from "node:events";

/** Lets the calls to one model through, except while the model is being mended. */
export class CallGate {
  private cleared = new AbortController();
  /** A run's calls share one signal, and so one joined with `cleared`: a new one for each call would cost time. */
  private joined = new WeakMap<AbortSignal, AbortSignal>();
  private mending: Promise<unknown> | undefined;

  /** Makes the call once the gate is open, and again from its start if `clearFor` ended it. */
  async pass<Result>(call: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    for (;;) {
      while (this.mending) await this.mending;
      const either = this.joined.get(signal) ?? this.join(signal);
      try {
        return await call(either);
      } catch (error) {
        if (signal.aborted || !either.aborted) throw error;
      }
    }
  }

  /** Ends the calls under way, and holds all calls until `mend` is done. A mending that has begun serves for both. */
  async clearFor(mend: () => Promise<void>): Promise<void> {
    if (this.mending) return;
    this.cleared.abort();
    this.cleared = new AbortController();
    this.joined = new WeakMap();
    const done = mend().finally(() => {
      this.mending = undefined;
    });
    // Its failure is for the one who asked for it, not for those who wait.
    this.mending = Promise.allSettled([done]);
    await done;
  }

  private join(signal: AbortSignal): AbortSignal {
    const either = AbortSignal.any([signal, this.cleared.signal]);
    setMaxListeners(0, either);
    this.joined.set(signal, either);
    return either;
  }
}
