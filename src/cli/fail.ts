import { SetupError } from "../base/errors.js";
import { redactData } from "../base/secrets.js";
import { abandonmentIn } from "../step/time-limit.js";
import { EXIT, type ExitCode } from "./exit-codes.js";
import { note } from "./output.js";

/** Says what ended the command, and gives its exit code. */
export function failWith(error: unknown): ExitCode {
  if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
  if (!(error instanceof SetupError)) {
    const stack = error instanceof Error ? error.stack : String(error);
    note(`error: This is a bug in chaingrade. Please report it.\n${redactData(stack)}`);
    return EXIT.bug;
  }
  // A user's own code can throw a SetupError too.
  note(`error: ${redactData(error.message)}`);
  const abandonment = abandonmentIn(error);
  if (!abandonment) return EXIT.setup;
  return abandonment.isInterruption ? EXIT.interrupted : EXIT.incomplete;
}
