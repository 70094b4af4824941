// Nothing is graded on a document that taught the set-up, or on a near copy of one.

import type { StepChoice } from "../answer/setup/setup.js";
import { learns } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import { oneTo } from "../base/lists.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import { isMarkedBy, markedAmong, markOf, wordsHash } from "../base/near-copies/marks.js";
import type { Documented } from "../documents/definition.js";
import type { Document, Listed } from "../documents/document.js";
import type { DocumentSettings } from "../documents/settings.js";
import { type DocumentSource, documentSource, numbersOf, sampleDocumentOf } from "../documents/source.js";
import type { TaughtSetup } from "./taught-setup.js";

/** The listed cases that examples are taken from: the last of the list, one for each example. */
export function teachingCases(owner: Documented, examples: number): Document[] {
  return oneTo(Math.min(examples, owner.definition.cases?.length ?? 1)).map((place) =>
    sampleDocumentOf(owner, place - 1),
  );
}

interface HoldoutOptions {
  /** How the set-up answers each step. */
  choices: readonly StepChoice[];
  /** The marks of the documents that a frozen set-up learnt from. */
  taughtTexts: readonly string[];
  /** Near copies must have the same right answer. */
  answerOf: AnswerOf<Document>;
  /** The texts of a log that is scored again, which stay in. */
  graded: readonly string[];
}

/** The documents in `all`, less each one that taught the set-up and its near copies. Generated ones all stay. */
export async function holdoutSource(
  owner: Documented,
  settings: DocumentSettings,
  all: readonly Listed[] | undefined,
  { choices, taughtTexts, answerOf, graded }: HoldoutOptions,
): Promise<DocumentSource> {
  const showing = choices.filter((choice) => learns(choice, "examples"));
  const mostExamples = Math.max(0, ...showing.map(({ example, examples }) => (example ? 0 : examples)));
  const samples = teachingCases(owner, mostExamples);
  const marks = [
    ...samples.map(({ text }) => wordsHash(text)),
    ...showing.flatMap(({ example = [] }) => [example].flat()).map(({ data, answer }) => markOf(data, answer)),
    ...choices.flatMap(({ pool = [] }) => pool).map(({ data, answer, mark }) => mark ?? markOf(data, answer)),
    ...taughtTexts,
  ];
  const source = documentSource(owner, settings, undefined, all);
  if (source.size === undefined || marks.length === 0) return source;
  const taught = await markedAmong([...oneTo(source.size).map(source.get), ...samples], marks, answerOf);
  const texts = new Set([...taught].map(({ text }) => text));
  for (const text of graded) texts.delete(text);
  return documentSource(owner, settings, (text) => texts.has(text), all);
}

/** Refuses what cannot be left out: a generated document that taught the set-up, and any that taught its lessons. */
export function refuseTaught(
  { definition }: Documented,
  { setup, lessons }: TaughtSetup,
  source: DocumentSource,
  seed: number,
  docs: number,
): void {
  const isGenerated = source.size === undefined;
  const sources = lessons?.sources ?? [];
  const seeds = sources.flatMap((from) => (from.chain === definition.name ? (from.seed ?? []) : []));
  const teachers = [
    { what: "The lessons were learnt from", seeds, texts: sources.flatMap(({ texts }) => texts) },
    {
      what: `${setup.source} was taught by`,
      seeds: setup.measured?.taughtSeeds ?? [],
      texts: setup.measured?.taughtTexts ?? [],
    },
  ];
  for (const { what, seeds, texts } of teachers) {
    const isTaught = texts.length > 0 ? isMarkedBy(texts) : undefined;
    // The seed also catches the --hard version of a generated document, whose text differs.
    const seen =
      isGenerated && seeds.includes(seed)
        ? 1
        : isTaught && numbersOf(source, docs).find((id) => isTaught(source.get(id).text));
    if (seen === undefined) continue;
    const fix = isGenerated ? "Use another --seed." : "Test on other documents, which --documents PATH gives.";
    throw new SetupError(`${what} document ${seen} of this run, which would flatter the result. ${fix}`);
  }
}
