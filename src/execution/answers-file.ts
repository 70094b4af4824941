import { existsSync } from "node:fs";
import { z } from "zod";
import { SetupError } from "../base/errors.js";
import { tryParseJson } from "../base/json.js";
import { type Line, linesOf } from "../log/lines.js";
import { type LogEnd, logWriter } from "../log/log-writer.js";
import type { Applied } from "./apply.js";

/** One line of the file that `apply` writes. The two hashes let a resume tell that the line still holds. */
export type AnswerLine = { id: string } & Applied & { textHash: string; setupHash: string };

const worked = {
  id: z.string(),
  steps: z.record(z.string(), z.unknown()),
  cost: z.object({ calls: z.number(), promptTokens: z.number(), outputTokens: z.number(), seconds: z.number() }),
  textHash: z.string(),
  setupHash: z.string(),
};
const lineSchema = z.discriminatedUnion("status", [
  z.object({ ...worked, status: z.literal("answered"), answer: z.unknown() }),
  z.object({ ...worked, status: z.literal("stopped"), step: z.string(), reason: z.string(), message: z.string() }),
]);

const FIRST_BYTES = '{"id":"';

export interface AnswersFile {
  /** By id, with those that have been added. */
  readonly lines: ReadonlyMap<string, AnswerLine>;
  /** The line is with the operating system when this returns. The file is not touched before the first. */
  add(line: AnswerLine): void;
  close(): void;
}

export function openAnswers(path: string, overwrite: boolean): AnswersFile {
  const lines = new Map<string, AnswerLine>();
  const end = existsSync(path) && !overwrite ? readInto(lines, path) : undefined;
  let writer: ReturnType<typeof logWriter> | undefined;
  return {
    lines,
    add(line) {
      writer ??= logWriter(path, lines.size > 0 ? end : undefined, {
        name: "a file of answers",
        recognizes: (start) => start.startsWith(FIRST_BYTES),
      });
      writer.write(line);
      lines.set(line.id, line);
    },
    close: () => writer?.close(),
  };
}

/** A last line that a crash tore is passed over. Anything else that is no answer is refused. */
function readInto(lines: Map<string, AnswerLine>, path: string): LogEnd {
  const end: LogEnd = { encoding: "utf-8", unterminated: false };
  const refuse = ({ number }: Line): SetupError =>
    new SetupError(
      lines.size === 0
        ? `${path} does not hold answers of chaingrade apply, and would be written to. Choose another --out, or add --overwrite.`
        : `${path}, line ${number}: damaged. Delete that line, and the same command answers its document again.`,
    );
  for (const line of linesOf(path)) {
    end.encoding = line.encoding;
    const text = line.text.replace(/\0|\ufffd$/g, "").trim();
    const value = tryParseJson(text);
    const isTorn =
      !line.terminated && value === undefined && (text.startsWith(FIRST_BYTES) || FIRST_BYTES.startsWith(text));
    if (isTorn) return { ...end, torn: line.text };
    if (text === "") continue;
    const { data } = lineSchema.safeParse(value);
    if (!data) throw refuse(line);
    lines.set(data.id, data);
    end.unterminated = !line.terminated;
  }
  return end;
}
