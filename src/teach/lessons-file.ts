import { stripVTControlCharacters } from "node:util";
import type { StepChoice } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { readTextFile } from "../base/files.js";
import { tryParseJson } from "../base/json.js";
import { groupBy } from "../base/lists.js";
import { clip, listed, printable, unicodeEscape } from "../base/words.js";

export interface Lesson {
  step: string;
  /** What the model is told. The rest is for the person who edits the file. */
  fix: string;
  /** The reason code that it answers. A lesson that a person wrote may have none. */
  pattern?: string;
  /** It was seen `failures` times in `of` documents, and lost `cost` of them. */
  failures?: number;
  of?: number;
  cost?: number;
}

/** A run that lessons were learnt from. */
interface LessonSource {
  /** A hash of the run's identity. */
  run: string;
  chain: string;
  /** Absent unless the documents were generated. */
  seed?: number;
  docs: number;
  /** Hashes of the documents' texts. */
  texts: string[];
}

export interface Lessons {
  entries: Lesson[];
  sources: LessonSource[];
  /** What a person wrote that goes into no prompt: comments, and prose above the first step. */
  notes: string[];
}

const HEAD = `# Lessons

<!-- chaingrade lessons, format 1
Each bullet under a step's heading goes into that step's prompt; of a learnt one, the part after "Fix:".
Edit them, delete them, or add plain bullets of your own. Keep the "learnt from" lines at the end:
they stop these lessons from being tested on the documents that taught them. -->`;

const LEARNT = /^(?:`|\*\*)?([\w-]+|"(?:[^"\\]|\\.)*")(?:`|\*\*)?: (\d+) of (\d+) documents?, lost (\d+)\. Fix: (.*)$/i;
const SOURCE = /^\s*learnt from\s+run=(\w+)\s+chain=(".*")\s+(?:seed=(\d+)\s+)?docs=(\d+)\s+texts=([\w\s,]*)$/;

/** A chain's own words as a JSON string, in which nothing can end a line, a comment or a code span. */
function quoted(text: string): string {
  return printable(JSON.stringify(text)).replace(/[<>`]|(?<= ) |[^\S ]/g, unicodeEscape);
}

export function formatLessons({ entries, sources, notes }: Lessons): string {
  const bullet = ({ pattern, failures, of, cost, fix }: Lesson): string =>
    pattern === undefined
      ? `- ${fix}`
      : `- \`${/^[\w-]+$/.test(pattern) ? pattern : quoted(pattern)}\`: ${failures} of ${of} documents, lost ${cost}. Fix: ${fix}`;
  const sections = [...groupBy(entries, ({ step }) => step)].map(
    ([step, own]) => `## ${step}\n\n${own.map(bullet).join("\n")}`,
  );
  const learnt = sources.map(({ run, chain, seed, docs, texts }) => {
    const from = `run=${run} chain=${quoted(chain)}${seed === undefined ? "" : ` seed=${seed}`}`;
    return `<!-- learnt from ${from} docs=${docs} texts=${texts.join(",")} -->`;
  });
  return `${[HEAD, ...notes, ...sections, learnt.join("\n")].join("\n\n")}\n`;
}

/** Reads a lessons file as people edit it: any bullet mark, wrapped lines, comments, prose above the first step. */
export function readLessons(path: string): Lessons {
  const notes: string[] = [];
  const sources: LessonSource[] = [];
  const text = readTextFile(path).replace(/<!--(.*?)-->/gs, (comment, inside: string) => {
    const format = Number(/chaingrade lessons, format (\d+)/.exec(inside)?.[1] ?? 1);
    if (format > 1) {
      throw new SetupError(
        `${path} has lessons format ${format}, newer than this chaingrade reads. Upgrade chaingrade.`,
      );
    }
    const [, run, chainJson = "", seed, docs, texts = ""] = SOURCE.exec(inside) ?? [];
    const chain = tryParseJson(chainJson);
    if (run && typeof chain === "string") {
      const marks = texts.match(/\w+/g) ?? [];
      sources.push({ run, chain, seed: seed ? Number(seed) : undefined, docs: Number(docs), texts: marks });
    } else if (/^\s*learnt from/.test(inside)) {
      throw new SetupError(
        `${path}: a "learnt from" line is damaged. Restore it, or make the file again with chaingrade learn.`,
      );
    } else if (!inside.includes("chaingrade lessons, format")) {
      notes.push(comment);
    }
    return "";
  });

  if (text.includes("<!--")) throw new SetupError(`${path}: a comment is not closed. End it with -->.`);
  const bullets: { step: string; text: string }[] = [];
  let step: string | undefined;
  let open: { text: string } | undefined;
  for (const raw of stripVTControlCharacters(text).split("\n")) {
    const line = raw.replace(/\s+/g, " ").trim();
    const heading = /^# lessons\b/i.test(line) ? undefined : /^#{1,6} ?[`*]*(.*?)[`*:# ]*$/.exec(line)?.[1];
    const bullet = /^(?:[-*+•–]|\d+[.)]) (.*)$/.exec(line)?.[1];
    if (heading !== undefined) [step, open] = [heading.replaceAll("\\", ""), undefined];
    else if (/^(#.*|[-*_= ]*)$/.test(line)) open = undefined;
    else if (step === undefined && bullet === undefined) notes.push(line);
    else if (step === undefined) {
      throw new SetupError(
        `${path}: "${clip(line, 60)}" is under no step. Put it below a heading such as "## step_name".`,
      );
    } else if (open && bullet === undefined) open.text += ` ${line}`;
    else {
      const entry = { step, text: bullet ?? line };
      bullets.push(entry);
      open = entry;
    }
  }
  const entries = bullets.map(({ step: name, text: words }): Lesson => {
    const [, code = "", failures, of, cost, fix] = LEARNT.exec(words) ?? [];
    const pattern = code.startsWith('"') ? String(tryParseJson(code) ?? code) : code;
    if (fix === undefined) return { step: name, fix: words.replace(/^(?:`[\w-]+`:.*? )?Fix: /, "") };
    return { step: name, fix, pattern, failures: Number(failures), of: Number(of), cost: Number(cost) };
  });
  return { entries, sources, notes };
}

/** The lessons of each step: those of its file, or the ones that its set-up holds. Undefined if no step has any. */
export function lessonsOf(choices: readonly Pick<StepChoice, "step" | "lessons">[]): Lessons | undefined {
  const steps = choices.map(({ step }) => step.name);
  const files = [...new Set(choices.flatMap(({ lessons }) => (typeof lessons === "string" ? lessons : [])))].map(
    (path) => {
      const { entries, sources } = readLessons(path);
      const stray = entries.find(({ step }) => !steps.includes(step));
      if (stray)
        throw new SetupError(`${path}: the heading "${stray.step}" is not a step. The steps are ${listed(steps)}.`);
      if (entries.length === 0) {
        throw new SetupError(
          `${path} holds no lesson. Add bullets under a "## step_name" heading, or run chaingrade learn.`,
        );
      }
      return { sources, entries: entries.filter(({ step }) => choices[steps.indexOf(step)]?.lessons === path) };
    },
  );
  const held = choices.flatMap(({ step, lessons }) =>
    Array.isArray(lessons) ? lessons.map((fix) => ({ step: step.name, fix })) : [],
  );
  if (files.length + held.length === 0) return undefined;
  return {
    entries: [...files.flatMap(({ entries }) => entries), ...held],
    sources: files.flatMap(({ sources }) => sources),
    notes: [],
  };
}
