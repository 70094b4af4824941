// The file that `apply` writes: a line of JSON for each document.
import { existsSync } from "node:fs";
import { z } from "zod";
import { SetupError } from "../../base/errors.js";
import { asciiJson } from "../../base/json.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { readJsonLines } from "../../log/lines.js";
import { type LogEnd, type LogWriter, logWriter } from "../../log/log-writer.js";
import type { Applied } from "./apply-one.js";

export type AnswerLine = { id: string } & Applied & {
    /** The folder or data set that its document came from, relative to this file. Format 2 has none. */
    source?: string;
    /** A resume compares these two hashes with today's, to tell whether the line is still valid. */
    textHash: string;
    setupHash: string;
  };

const common = {
  id: z.string(),
  steps: z.record(z.string(), z.unknown()),
  cost: z.object({ calls: z.number(), promptTokens: z.number(), outputTokens: z.number(), seconds: z.number() }),
  source: z.string().optional(),
  textHash: z.string(),
  setupHash: z.string(),
};
const cause = { step: z.string(), reason: z.string(), message: z.string() };
const lineSchema = z.discriminatedUnion("status", [
  z.object({ ...common, status: z.literal("answered"), answer: z.unknown() }),
  z.object({ ...common, ...cause, status: z.literal("review"), answer: z.unknown() }),
  z.object({ ...common, ...cause, status: z.literal("stopped") }),
]);

/** This only checks a line. The parsed copy is not used, because it would lose a key that a person has added. */
const isAnswerLine = (value: unknown): value is AnswerLine => lineSchema.safeParse(value).success;

const FIRST_BYTES = '{"id":"';
/** If the process was killed during its very first write, this is all there is to recognise the file by. */
const TORN_FIRST_LINE = /^\{"id":"[^"]*("|$)(,"stat|$)/;

const ANSWERS: FileKind = {
  name: "a file of answers from chaingrade apply",
  fix: "Choose another --out.",
  recognizes(_start, path) {
    const { lines, end } = readJsonLines(path, FIRST_BYTES);
    const [first] = lines;
    return first ? isAnswerLine(first.value) : end.torn === undefined || TORN_FIRST_LINE.test(end.torn);
  },
};

/** Skips a last line that a crash left incomplete, and refuses a file with any other damage. */
export function readAnswers(path: string): { lines: AnswerLine[]; end?: LogEnd } {
  requireReplaceable(path, ANSWERS);
  if (!existsSync(path)) return { lines: [] };
  const { lines: parsed, end } = readJsonLines(path, FIRST_BYTES);
  const lines = Array.from(parsed, ({ number, value }) => {
    if (isAnswerLine(value)) return value;
    throw new SetupError(
      `${path}, line ${number}: damaged. Delete that line, and the same command answers its document again.`,
    );
  });
  return { lines, end: lines.length > 0 ? end : undefined };
}

/** A file of answers, open for writing. It is not touched before the first change. */
export class AnswersFile {
  lines: AnswerLine[];
  private end: LogEnd | undefined;
  private writer: LogWriter | undefined;

  /** With `overwrite`, the earlier answers are not read, and the first new one takes their place. */
  constructor(
    private readonly path: string,
    overwrite: boolean,
  ) {
    if (overwrite) requireReplaceable(path, ANSWERS);
    const { lines, end } = overwrite ? { lines: [], end: undefined } : readAnswers(path);
    this.lines = lines;
    this.end = end;
  }

  /** Writes the file anew with these lines. It must come before the first `add`. */
  replaceWith(lines: readonly AnswerLine[]): void {
    saveOwnFile(this.path, lines.map((line) => `${asciiJson(line)}\n`).join(""), ANSWERS);
    this.lines = [...lines];
    this.end = { encoding: "utf-8", unterminated: false };
  }

  /** The write is synchronous, so the line survives if the process is killed right afterwards. */
  add(line: AnswerLine): void {
    this.writer ??= logWriter(this.path, this.end, ANSWERS);
    this.writer.write(line);
    this.lines.push(line);
  }

  close(): void {
    this.writer?.close();
  }
}
