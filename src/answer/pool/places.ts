import { readDate } from "../../base/dates.js";
import { figuresIn, partFor, withPlainDigits } from "../../base/figures.js";
import type { Stretch } from "../../base/in-text.js";
import { stretchesOfDates } from "../../base/in-text.js";
import { count, groupBy, present } from "../../base/lists.js";

// Lists the places in a text from which a figure, a date or a name could be copied, each with the traits that tell it
// from the others, such as the words beside it.

export type Copied = string | number;

export interface Place<Trait> {
  value: Copied;
  /** In groups, which places share. */
  traits: readonly Trait[];
}

/** Makes one group of traits from their names. */
type Group<Trait> = (names: string[]) => Trait;

export type PlaceLister = <Trait>(text: string, group: Group<Trait>) => Place<Trait>[];

/** Stands for a value's form: "aaa 99" for "March 25". */
const shapeOfText = (text: string): string =>
  text
    .replace(/\p{L}/gu, "a")
    .replace(/\p{N}/gu, "9")
    .replace(/(.)\1{3,}/g, "$1$1$1");

const lettersIn = (text = ""): string[] => text.toLowerCase().match(/\p{L}+/gu) ?? [];

interface Find extends Stretch {
  value: Copied;
  /** Tells apart the readings of one figure. */
  form?: string;
}

/** A figure or a date is known by its form, by how often it occurs, and by the words of its line and the two around. */
function inLines(findIn: (line: string) => Find[]): PlaceLister {
  return (text, group) => {
    const lines = text.split("\n");
    const finds = lines.flatMap((line, at) =>
      findIn(line).map((find) => ({ ...find, line, at, shape: shapeOfText(line.slice(find.start, find.end)) })),
    );
    const byValue = groupBy(finds, ({ value }) => value);
    const byEnding = groupBy(finds, ({ shape }) => shape.slice(-3));
    return finds.map(({ value, start, end, form, line, at, shape }) => {
      const larger = new Set(
        byEnding.get(shape.slice(-3))?.flatMap((other) => (other.value > value ? other.value : [])),
      );
      const sides = Object.entries({
        before: lettersIn(line.slice(0, start)),
        after: lettersIn(line.slice(end)),
        above: lettersIn(lines[at - 1]),
        below: lettersIn(lines[at + 1]),
      });
      const names = [
        `shape ${shape}`,
        `ending ${shape.slice(-3)}`,
        `last digit ${line[end - 1]}`,
        `form ${form}`,
        `times ${Math.min(5, byValue.get(value)?.length ?? 0)}`,
        `larger ${typeof value === "number" && Math.min(4, larger.size)}`,
        `ends line ${end === line.trimEnd().length}`,
        `fifth ${Math.floor((5 * at) / lines.length)}`,
        `follows ${lettersIn(line.slice(0, start)).at(-1)}`,
        ...sides.flatMap(([side, words]) => [
          `all ${side} ${words.join(" ")}`,
          ...words.map((word) => `${side} ${word}`),
        ]),
      ];
      return { value, traits: [group(names)] };
    });
  };
}

const inFigures = inLines((line) =>
  figuresIn(line).flatMap((figure) =>
    [...new Set(figure.numbers)].map((value) => {
      const { start, written } = partFor(value, figure);
      return {
        value,
        start,
        end: start + written.length,
        form: `${written === figure.written ? "whole" : "part"} ${Math.sign(value)}`,
      };
    }),
  ),
);

const figurePlaces: PlaceLister = (text, group) => inFigures(withPlainDigits(text), group);

const datePlaces = inLines((line) =>
  stretchesOfDates(line).map((date) => ({ ...date, value: line.slice(date.start, date.end) })),
);

const MOST = { words: 10, lineBreaks: 2 };
/** A colon or a hash often joins a value to its caption. */
const WORD = /[^\s:#]+/g;

/** Any run of words can be a name. It is known by its first and last word, by those just outside, and by its size. */
const namePlaces: PlaceLister = (text, group) => {
  const words = text.split("\n").flatMap((content, line) =>
    [...content.matchAll(WORD)].map(({ 0: word, index }, at, all) => ({
      word,
      line,
      gap: at === 0 ? " " : content.slice((all[at - 1]?.index ?? 0) + (all[at - 1]?.[0].length ?? 0), index),
    })),
  );
  const about = (role: string, at: number): string[] => {
    const { word = "" } = words[at] ?? {};
    return [`${role} ${word.toLowerCase()}`, `${role} shape ${shapeOfText(word)}`];
  };
  const isBreak = (after: number): boolean => words[after]?.line !== words[after + 1]?.line;
  const edges = words.map(({ line, gap }, at) => ({
    start: group([
      ...about("first", at),
      ...about("before", at - 1),
      `starts line ${isBreak(at - 1)}`,
      `after mark ${gap.trim()}`,
      `line ${Math.min(line, Math.floor(3 + Math.log2(1 + line)))}`,
    ]),
    end: group([...about("last", at), ...about("after", at + 1), `ends line ${isBreak(at)}`]),
    goesOn: group(isBreak(at) ? [...about("wraps after", at), ...about("wraps before", at + 1)] : []),
  }));
  const sizes = new Map<string, ReturnType<typeof group>>();
  return words.flatMap((first, from) => {
    const run = words.slice(from, from + MOST.words).filter(({ line }) => line <= first.line + MOST.lineBreaks);
    return run.map((last, more) => {
      const value =
        first.word +
        run
          .slice(1, more + 1)
          .map(({ gap, word }) => gap + word)
          .join("");
      const inner = edges.slice(from, from + more).filter((_edge, at) => isBreak(from + at));
      const size = `words ${more},lines ${last.line - first.line},digits ${/\d/.test(value)},marks ${/[:#]/.test(value)}`;
      const [start, end] = [present(edges[from], "word").start, present(edges[from + more], "word").end];
      const sized = sizes.get(size) ?? group(size.split(","));
      sizes.set(size, sized);
      return { value, traits: [start, end, sized, ...inner.map(({ goesOn }) => goesOn)] };
    });
  });
};

/** The labels of a key decide what is looked for. */
export function listerFor(labels: readonly Copied[]): PlaceLister {
  const areMostly = (test: (label: Copied) => boolean): boolean => 2 * count(labels, test) > labels.length;
  if (areMostly((label) => typeof label === "number")) return figurePlaces;
  return areMostly((label) => readDate(String(label)).size > 0) ? datePlaces : namePlaces;
}
