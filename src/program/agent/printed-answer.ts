// Finds an agent's answer in what it printed, which may have log lines before it and a last word after it.
import { topLevelJson } from "../../answer/read/top-level.js";
import { linesIn } from "../../base/figures.js";
import { contentOf, isRecord, parseWithAllDigits, sameJson, tryParseJson } from "../../base/json.js";
import { readPythonLiteral } from "../../base/python-literal.js";
import { Label } from "../../step/labels/label.js";

/** JSON, or a value as Python's print() shows it. Undefined if the text is neither. */
function readValue(text: string): unknown {
  if (tryParseJson(text) !== undefined) return parseWithAllDigits(text);
  const values = readPythonLiteral(`[${text}]`);
  return Array.isArray(values) && values.length === 1 ? values[0] : undefined;
}

/** Brackets around one whole line, or around indented lines. */
const ON_OWN_LINES = /^(?:[{[].*[}\]]|[{[]\r?\n(?:[ \t].*\r?\n)*[}\]])(?=[ \t]*$)/gm;

/** An object or a list in an output. One that is broken has no value. */
interface Printed {
  start: number;
  source: string;
  value: unknown;
}

/** The objects and lists that stand on their own in an output, in order. */
function structuresIn(output: string): Printed[] {
  const spans = topLevelJson(output);
  const found = spans.map(({ start, end, valid }): Printed => {
    const source = output.slice(start, end);
    return { start, source, value: valid ? parseWithAllDigits(source) : undefined };
  });
  // `topLevelJson` misses a list of numbers, a Python literal, and JSON after an unclosed bracket in a log line.
  for (const { 0: source, index: start } of output.matchAll(ON_OWN_LINES)) {
    const isInside = spans.some((span) => span.start < start && start < span.end);
    if (!isInside) found.push({ start, source, value: readValue(source) });
  }
  return found.sort((a, b) => a.start - b.start);
}

/**
 * The last value that has the right answer's form. Only the form is looked at, and never the values, so an agent that
 * prints several answers is held to its last, even if that one is broken.
 */
function lastLike(output: string, wanted: unknown): unknown {
  if (Array.isArray(wanted)) return structuresIn(output).findLast(({ value }) => Array.isArray(value))?.value;
  if (isRecord(wanted)) {
    // A log may be in JSON too, and its entries have other keys.
    const isAnswer = ({ source, value }: Printed): boolean =>
      Object.keys(wanted).some((key) =>
        value === undefined ? source.includes(JSON.stringify(key)) : Object.hasOwn(Object(value), key),
      );
    return structuresIn(output).findLast(isAnswer)?.value;
  }
  // An indented line is a part of something else.
  const lines = output.split("\n").filter((line) => /^[^\s{[]/.test(line));
  return lines.map((line) => readValue(line.trim())).findLast((value) => value !== undefined);
}

/** `expected` says what kind of value to look for. Where it is one line of text, a command's answer is its last line. */
export function printedAnswer(output: string, expected: unknown, isCommand: boolean): unknown {
  const wanted = contentOf(expected);
  const lastLine = linesIn(output).at(-1) ?? "";
  const label = expected instanceof Label ? expected.source : undefined;
  if (typeof wanted === "string") {
    const text = isCommand && !wanted.trim().includes("\n") ? lastLine : output;
    const value = label?.isInDoubt && text.trim() !== label.cell.typed ? readValue(text) : undefined;
    return value === undefined ? text : value;
  }
  // A label may be printed as it was typed, such as 008.45, or as the day that it stands for.
  if (label && (lastLine === label.cell.typed || label.cell.readings.includes(lastLine))) {
    return sameJson(readValue(lastLine), wanted) ? wanted : lastLine;
  }
  const found = [readValue(output.trim()), lastLike(output, wanted), readValue(lastLine)].find(
    (value) => value !== undefined,
  );
  if (found !== undefined) return found;
  // An agent's own `compare` may take an answer whose form is not that of the right answer.
  const last = structuresIn(output).at(-1);
  return (last?.source.includes("\n") && last.value) || output;
}
