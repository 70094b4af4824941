import type { Budgets } from "../answer/setup/settings.js";
import { BREAKER_CALLS, type Stop, Watchdog } from "../run/watchdog.js";
import { EXIT, type ExitCode } from "./exit-codes.js";
import { commandLine, note, warn } from "./output.js";
import { Progress } from "./progress.js";

/** Aborts on Ctrl-C or SIGTERM, so that the reports can still be written. A second signal ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    let first: number | undefined;
    process.on(name, () => {
      first ??= performance.now();
      // npm and npx pass a terminal's Ctrl-C on, so one key press can arrive twice.
      if (performance.now() - first > 500) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}

/** Does the work with a watchdog and a progress bar, and returns why it stopped early, if it did. */
export async function supervised<Result>(
  budgets: Budgets,
  work: (watchdog: Watchdog, signal: AbortSignal, progress: Progress) => Promise<Result>,
): Promise<{ result: Result; stop: Stop | undefined }> {
  const signal = interruption();
  const watchdog = new Watchdog(budgets, signal);
  const progress = new Progress();
  try {
    const result = await work(watchdog, signal, progress).finally(() => progress.stop());
    if (watchdog.leftWaiting) warn([`The chain's ${watchdog.leftWaiting}`]);
    return { result, stop: watchdog.stop };
  } finally {
    watchdog.dismiss();
  }
}

const WHY: Record<Stop, string> = {
  interrupted: "Interrupted.",
  "max-time": "Stopped: --max-time is used up.",
  "max-calls": "Stopped: --max-calls is used up.",
  "max-total-tokens": "Stopped: --max-total-tokens is used up.",
  breaker: `Stopped: ${BREAKER_CALLS} calls in a row ended in infrastructure errors. Check the server.`,
};

/** The exit code of a command that calls a model. If work is left, it says why and how to go on. */
export function conclude(isComplete: boolean, stop: Stop | undefined, lastFault?: string): ExitCode {
  if (isComplete && stop !== "interrupted") return EXIT.done;
  const why = stop ? WHY[stop] : "Incomplete: infrastructure errors remain.";
  note(
    `${why}${lastFault ? ` One of the errors: ${lastFault}` : ""}\nNothing is lost. To go on:\n  ${resumeCommand()}`,
  );
  return stop === "interrupted" ? EXIT.interrupted : EXIT.incomplete;
}

/** The same command, without the flag that would throw its work away. */
const resumeCommand = (): string => commandLine(process.argv.slice(2).filter((word) => word !== "--overwrite"));
