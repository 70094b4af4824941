import type { Budgets } from "../answer/setup/settings.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import type { InfraError, MeasuredReply, Prompt } from "../models/model.js";
import { abandonmentIn, TIME_IS_UP, type TimeLimit } from "../step/time-limit.js";
import { ChainError } from "../step/user-code.js";

/** Why a run ended before its work did. */
export type Stop = "interrupted" | "max-time" | "max-calls" | "max-total-tokens" | "breaker";

/** The server is taken to be down once this many calls in a row have failed, each after its transport retries. */
export const BREAKER_CALLS = 4;

/** Decides whether another call may start. Budgets count from its creation, and a study's cells share one. */
export class Watchdog {
  /** Aborts the calls in flight: on an interruption, or when the time is up. */
  readonly signal: AbortSignal;
  /** When the time is up, on the clock of `performance.now()`. */
  readonly deadline: number | undefined;
  stop: Stop | undefined;
  /** What the user's own code was still doing when the run was stopped. */
  leftWaiting: string | undefined;
  private calls = 0;
  private tokens = 0;
  private lostInARow = 0;
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly dismissal = new AbortController();

  constructor(
    private readonly budgets: Budgets,
    interruption?: AbortSignal,
  ) {
    const controller = new AbortController();
    const abort = (stop: Stop): void => {
      this.stop = stop;
      controller.abort(stop === "max-time" ? TIME_IS_UP : undefined);
    };
    this.signal = controller.signal;
    if (interruption?.aborted) abort("interrupted");
    interruption?.addEventListener("abort", () => abort("interrupted"), { signal: this.dismissal.signal });
    if (budgets.maxTime === undefined) return;
    this.deadline = performance.now() + budgets.maxTime * 1000;
    this.timer = setTimeout(() => abort("max-time"), budgets.maxTime * 1000).unref();
  }

  /** Counts the call if it may start. */
  admits(): boolean {
    if (this.calls >= (this.budgets.maxCalls ?? Infinity)) this.stop ??= "max-calls";
    if (this.tokens >= (this.budgets.maxTotalTokens ?? Infinity)) this.stop ??= "max-total-tokens";
    if (this.lostInARow >= BREAKER_CALLS) this.stop ??= "breaker";
    if (!this.stop) this.calls++;
    return !this.stop;
  }

  /** A reused call costs no model time, so it spends no budget. Where a server counts no tokens, an estimate stands in. */
  answered(prompt: Prompt, reply: MeasuredReply): void {
    const { text, thinking = "", promptTokens, outputTokens, partialTokens, reused } = reply;
    if (reused) {
      this.calls--;
      return;
    }
    this.tokens += (promptTokens ?? estimatePromptTokens(prompt)) + (outputTokens ?? estimateTokens(thinking + text));
    if (partialTokens) this.tokens += estimateTokens(thinking);
    this.lostInARow = 0;
  }

  lost({ reason }: InfraError): void {
    // A failure that was injected into the mock says nothing about a server.
    if (reason !== "injected") this.lostInARow++;
  }

  /** Whether an error only says that the run was stopped while the user's code was at work. */
  excuses(error: unknown): boolean {
    const abandonment = abandonmentIn(error);
    if (!abandonment || !(error instanceof ChainError)) return false;
    this.stop ??= "max-time";
    this.leftWaiting = error.fault;
    return true;
  }

  /** How long the user's own code may take under this watchdog. */
  timeLimit(seconds: number | undefined): TimeLimit {
    return { seconds, signal: this.signal, deadline: this.deadline };
  }

  /** Lets go of the timer and of the caller's signal, which may outlive many runs. */
  dismiss(): void {
    clearTimeout(this.timer);
    this.dismissal.abort();
  }
}
