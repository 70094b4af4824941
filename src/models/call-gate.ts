/** Lets the calls to one model through, except while the model is being mended. */
export class CallGate {
  private readonly underWay = new Set<AbortController>();
  private mending: Promise<unknown> | undefined;

  /** Makes the call once the gate is open, and again from its start if `clearFor` ended it. */
  async pass<Result>(call: (signal: AbortSignal) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    for (;;) {
      while (this.mending) await this.mending;
      signal.throwIfAborted();
      const own = new AbortController();
      const abort = (): void => own.abort(signal.reason);
      signal.addEventListener("abort", abort);
      this.underWay.add(own);
      try {
        return await call(own.signal);
      } catch (error) {
        if (signal.aborted || !own.signal.aborted) throw error;
      } finally {
        this.underWay.delete(own);
        signal.removeEventListener("abort", abort);
      }
    }
  }

  /** Ends the calls under way, and holds all calls until `mend` is done. A mending that has begun serves for both. */
  async clearFor(mend: () => Promise<void>): Promise<void> {
    if (this.mending) return;
    for (const call of this.underWay) call.abort();
    const done = mend().finally(() => {
      this.mending = undefined;
    });
    // Its failure is for the one who asked for it, not for those who wait.
    this.mending = Promise.allSettled([done]);
    await done;
  }
}
