import type { Program } from "./program.js";

export type OnProgress = (done: number, total: number, unit: string) => void;

/** Counts one document's part of the work. */
export interface DocumentProgress {
  advance(units: number): void;
  /** Counts whatever is left, since a stop ends a document early. */
  finish(): void;
}

/** Counts the work of many documents, of which some may be done already. */
export class ProgressCounter {
  private done: number;
  private readonly total: number;

  constructor(
    private readonly progress: Program["progress"],
    documents: number,
    unitsLeft: number,
    private readonly onProgress?: OnProgress,
  ) {
    this.total = documents * progress.perDocument;
    this.done = this.total - unitsLeft;
    onProgress?.(this.done, this.total, progress.unit);
  }

  track(unitsLeft = this.progress.perDocument): DocumentProgress {
    let left = unitsLeft;
    const add = (units: number): void => {
      if (units <= 0) return;
      left -= units;
      this.done += units;
      this.onProgress?.(this.done, this.total, this.progress.unit);
    };
    // The last unit is counted only by `finish`, so that the bar is never full while a document is still running.
    return { advance: (units) => add(Math.min(units, left - 1)), finish: () => add(left) };
  }
}
