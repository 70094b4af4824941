// Finds out why an agent failed, in what it threw or in what it wrote to standard error.
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../base/errors.js";
import { redactError } from "../base/secrets.js";
import { clip, oneLine } from "../base/words.js";

const LONGEST_MESSAGE = 500;
/** How many of the last lines are kept, where none of them can be told to be the error. */
const LAST_LINES = 3;

const NODE_FOOTER = /^Node\.js v\d|^\(Use `node --trace-uncaught/;
/** Node quotes the line that threw, and points at the place from below. */
const NODE_POINTER = /^\s*\^+\s*$/;
const PYTHON_TRACEBACK = /^Traceback \(most recent call last\)/;
const NAMED_ERROR = /^([\w.]*(Error|Exception)\b|panic: |thread .* panicked)/;
const STACK_FRAME = /^\s+at \S/;

/** An error such as "fetch failed" says what went wrong only in its cause. */
export function thrownMessage(error: unknown): string {
  const message = messageOf(error);
  const cause = error instanceof Error && error.cause !== undefined ? messageOf(error.cause) : "";
  return shortened(message.includes(cause) ? message : `${message}: ${cause}`);
}

/** The last error in what a process wrote to standard error, without its stack. It is empty if nothing was written. */
export function printedError(stderr: string): string {
  const lines = redactError(stripVTControlCharacters(stderr))
    .split(/[\r\n]/)
    .filter((line) => line.trim() !== "" && !STACK_FRAME.test(line));
  const ofError = lines.slice(startOfError(lines)).filter((line) => !NODE_FOOTER.test(line));
  return shortened(ofError.join("\n"));
}

function startOfError(lines: readonly string[]): number {
  const last = (pattern: RegExp): number => lines.findLastIndex((line) => pattern.test(line));
  const [pointer, traceback, named] = [last(NODE_POINTER), last(PYTHON_TRACEBACK), last(NAMED_ERROR)];
  if (pointer >= 0 && last(NODE_FOOTER) > pointer) return pointer + 1;
  // The frames of a traceback are indented, and the exception after them is not.
  const exception = traceback < 0 ? -1 : lines.findIndex((line, at) => at > traceback && /^\S/.test(line));
  if (exception >= 0) return exception;
  return named >= 0 ? named : Math.max(0, lines.length - LAST_LINES);
}

/** A long text loses its middle: an exception is named at the start, and a program's last words are at the end. */
function shortened(text: string): string {
  const line = oneLine(text);
  if (line.length <= LONGEST_MESSAGE) return line;
  const end = [...line.slice(-LONGEST_MESSAGE)].slice(-LONGEST_MESSAGE / 4).join("");
  return clip(line, LONGEST_MESSAGE - end.length) + end;
}
