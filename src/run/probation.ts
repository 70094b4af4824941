// A program that is broken, or that calls another server, gives every document the same useless result. Such results must
// not be stored as if they said something about the documents.
import { count } from "../base/lists.js";

export interface Suspicion {
  /** This many suspect results, with no sound one before them, show that the program is at fault. */
  limit: number;
  error(documents: number): unknown;
}

/** Holds suspect results back until a sound one shows that the program works. */
export class Probation {
  private readonly held: { suspicion: Suspicion; store(): void }[] = [];
  private hasFailed = false;

  constructor(private hasPassed: boolean) {}

  get size(): number {
    return this.held.length;
  }

  /** Calls `store` now or later, or throws once there are too many suspect results. */
  take(suspicion: Suspicion | undefined, store: () => void): void {
    if (this.hasPassed || !suspicion) {
      this.release();
      store();
      return;
    }
    this.held.push({ suspicion, store });
    if (count(this.held, (other) => other.suspicion.limit <= suspicion.limit) >= suspicion.limit) this.fail();
  }

  /** Stores the held results, unless they have already shown that the program is at fault. */
  release(): void {
    if (this.hasFailed) return;
    this.hasPassed = true;
    for (const { store } of this.held.splice(0)) store();
  }

  /** If any result is held, throws the error of the suspicion with the lowest limit. */
  fail(): void {
    const [gravest] = this.held.toSorted((a, b) => Math.sign(a.suspicion.limit - b.suspicion.limit) || 0);
    if (!gravest) return;
    this.hasFailed = true;
    throw gravest.suspicion.error(this.held.length);
  }
}
