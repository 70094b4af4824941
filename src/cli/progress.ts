import { SingleBar } from "cli-progress";
import { oneLine } from "../base/words.js";
import { note } from "./output.js";

const PLAIN_LINE_EVERY_MS = 10_000;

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

  constructor(private readonly unit = "steps") {}

  update(name: string, done: number, total: number, unit = this.unit): void {
    const now = performance.now();
    if (this.task?.name !== name || this.task.unit !== unit) {
      this.stop();
      this.task = { name, unit, doneAtStart: done, started: now, printed: -Infinity };
      this.bar?.start(total, done, { status: "" });
    }
    const { doneAtStart, started, printed } = this.task;
    if (!this.bar && now - printed < PLAIN_LINE_EVERY_MS && done < total) return;
    this.task.printed = now;
    const secondsEach = (now - started) / 1000 / (done - doneAtStart);
    const left = done > doneAtStart && done < total ? `, about ${timeText(secondsEach * (total - done))} left` : "";
    const status = `${done}/${total} ${unit}${left}`;
    if (!this.bar) {
      note(`${oneLine(name)}: ${status}`);
      return;
    }
    this.bar.setTotal(total);
    this.bar.update(done, {
      status: `${status} · ${oneLine(name)}`.slice(0, Math.max(20, (process.stderr.columns || 80) - 26)),
    });
  }

  stop(): void {
    this.bar?.stop();
  }
}
