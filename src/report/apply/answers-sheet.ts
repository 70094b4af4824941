// The answers of `apply` as a CSV file. It is rebuilt from their JSON lines, unless a user has edited it.
import { readFileSync, statSync } from "node:fs";
import Papa from "papaparse";
import { isRecord, jsonText, sameJson } from "../../base/json.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { clip, oneLine } from "../../base/words.js";
import { toCsv } from "../page/csv.js";
import type { AnswerRow } from "./apply-report.js";

export class AnswersSheet {
  /** The lines that the sheet on disk was made from. */
  private shown: readonly AnswerRow[];

  /** `lines` are those of the file at `linesPath`. It refuses a sheet that holds anything else. */
  constructor(
    private readonly path: string,
    linesPath: string,
    lines: readonly AnswerRow[],
  ) {
    const [written, linesWritten] = [path, linesPath].map((file) => statSync(file, { throwIfNoEntry: false }));
    // If the last run was killed, the sheet lacks the lines that were added last.
    const isBehind = written?.isFile() && linesWritten && written.mtimeMs < linesWritten.mtimeMs;
    this.shown = isBehind ? lines.slice(0, rowsOf(readFileSync(path, "utf8")).length) : lines;
    requireReplaceable(path, this.kind);
  }

  private get kind(): FileKind {
    return {
      name: "a sheet that apply wrote and nobody has edited",
      fix: "Rename it to keep what it holds, or choose another --out. The same command then writes the answers anew.",
      recognizes: (_start, path) => holdsOnly(readFileSync(path, "utf8"), this.shown),
    };
  }

  save(lines: readonly AnswerRow[]): void {
    saveOwnFile(this.path, answersCsv(lines), this.kind);
    this.shown = [...lines];
  }
}

const rowsOf = (csv: string): Record<string, string>[] =>
  Papa.parse<Record<string, string>>(csv.replace(/^\ufeff/, ""), { header: true, delimiter: ",", skipEmptyLines: true })
    .data;

/** A sheet of format 2 has each cell on one line, and cut to this length. */
const FORMAT_2_CELL = 32_000;

function holdsOnly(csv: string, lines: readonly AnswerRow[]): boolean {
  const rows = rowsOf(csv);
  const expected = new Map(rowsOf(answersCsv(lines)).map((row) => [row.id, row]));
  const isUnedited = (row: Record<string, string>): boolean => {
    const own = expected.get(row.id) ?? {};
    return (
      sameJson(Object.keys(row).sort(), Object.keys(own).sort()) &&
      Object.entries(own).every(
        ([column, cell]) => row[column] === cell || row[column] === clip(oneLine(cell), FORMAT_2_CELL),
      )
    );
  };
  return rows.length === expected.size && (rows.length > 0 ? rows.every(isUnedited) : csv === answersCsv([]));
}

/** One row a document. Each field of the answer gets a column, and each step one of JSON. */
function answersCsv(lines: readonly AnswerRow[]): string {
  const prefixed = (prefix: string, fields: unknown): [string, unknown][] =>
    Object.entries(isRecord(fields) ? fields : {}).map(([key, value]) => [
      `${prefix}.${key}`,
      value instanceof Object ? jsonText(value) : value,
    ]);
  const rows = lines.map(({ id, status, answer, step, reason, message, steps, cost }) => ({
    id,
    status,
    step,
    reason,
    message,
    ...Object.fromEntries([...prefixed("answer", answer), ...prefixed("steps", steps)]),
    calls: cost.calls,
    prompt_tokens: cost.promptTokens,
    output_tokens: cost.outputTokens,
    seconds: cost.seconds,
  }));
  const keys = [...new Set(rows.flatMap(Object.keys))];
  const under = (prefix: string): string[] => keys.filter((key) => key.startsWith(prefix));
  const outcome = ["id", "status", ...under("answer."), "step", "reason", "message"];
  return toCsv([...outcome, ...under("steps."), "calls", "prompt_tokens", "output_tokens", "seconds"], rows);
}
