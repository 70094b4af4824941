import { SingleBar } from "cli-progress";
import { oneLine } from "../base/words.js";
import { note } from "./output.js";

const PLAIN_LINE_EVERY_MS = 10_000;
/** After this long with no progress it says so, since a busy server would otherwise look like a hang. */
const QUIET_SECONDS = 60;

function timeText(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A bar with the time left on a terminal, and a plain line now and then anywhere else. */
export class Progress {
  private readonly bar = process.stderr.isTTY
    ? new SingleBar({
        format: "{bar} {status}",
        barsize: 24,
        barCompleteChar: "█",
        barIncompleteChar: "░",
        clearOnComplete: true,
        linewrap: true,
      })
    : undefined;
  private task: { name: string; unit: string; doneAtStart: number; started: number; printed: number } | undefined;

  private last = { time: 0, done: 0, total: 0 };
  private watch: NodeJS.Timeout | undefined;

  readonly update = (name: string, done: number, total: number, unit = "steps"): void => {
    const now = performance.now();
    if (this.task?.name !== name || this.task.unit !== unit) {
      this.stop();
      this.task = { name, unit, doneAtStart: done, started: now, printed: -Infinity };
      this.bar?.start(total, done, { status: "" });
    }
    const isNewlyDone = done >= total && this.last.done < total;
    this.last = { time: now, done, total };
    this.watch ??= setInterval(() => this.showWait(), QUIET_SECONDS * 1000).unref();
    const { doneAtStart, started, printed } = this.task;
    if (!this.bar && now - printed < PLAIN_LINE_EVERY_MS && !isNewlyDone) return;
    this.task.printed = now;
    const secondsEach = (now - started) / 1000 / (done - doneAtStart);
    const left = done > doneAtStart && done < total ? `, about ${timeText(secondsEach * (total - done))} left` : "";
    const status = `${done}/${total} ${unit}${left}`;
    this.bar?.setTotal(total);
    this.bar?.update(done);
    this.show(status, name);
  };

  /** Ends the bar first, which would otherwise draw over the text. */
  readonly say = (text: string): void => {
    this.stop();
    this.task = undefined;
    note(text);
  };

  private show(status: string, name: string): void {
    const room = Math.max(20, (process.stderr.columns || 80) - 26);
    if (this.bar) this.bar.update({ status: `${status} · ${oneLine(name)}`.slice(0, room) });
    else note(`${oneLine(name)}: ${status}`);
  }

  private showWait(): void {
    const { time, done, total } = this.last;
    const waited = (performance.now() - time) / 1000;
    if (!this.task || waited < QUIET_SECONDS || done === total) return;
    this.show(`${done}/${total} ${this.task.unit}, waiting for ${timeText(waited)}`, this.task.name);
  }

  stop(): void {
    clearInterval(this.watch);
    this.watch = undefined;
    this.bar?.stop();
  }
}
