// Nothing is graded on a document that taught the set-up, or on a near copy of one.

import { choicesOf, type NamedSetup, refuseOtherChain } from "../answer/setup/setup.js";
import { learns } from "../answer/stage.js";
import { SetupError } from "../base/errors.js";
import { oneTo } from "../base/lists.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import { isMarkedBy, markedAmong, markOf, wordsHash } from "../base/near-copies/marks.js";
import type { Document } from "../documents/document.js";
import type { DocumentSettings } from "../documents/settings.js";
import { type DocumentSource, documentSource, listedDocuments, numbersOf, withCases } from "../documents/source.js";
import type { Assembly } from "../program/chain/assemble.js";
import type { ChainStep } from "../program/chain/define/build-step.js";
import type { Chain } from "../program/chain/define/define-chain.js";
import { PerfectAgent, stepsFor } from "../program/chain/grade/perfect-agent.js";
import { withChosen } from "../run/choose.js";
import type { TimeLimit } from "../step/time-limit.js";
import { teachingCases } from "./examples.js";

/** Finds each document's right last answer once. A document whose labels lead to none agrees with no other. */
export function finalAnswers(chain: Chain, timeLimit: TimeLimit): AnswerOf<Document> {
  const known = new Map<Document, unknown>();
  let steps: ChainStep[] | undefined;
  return async (document) => {
    steps ??= stepsFor(chain, [], timeLimit);
    if (known.has(document)) return known.get(document);
    const answer = await PerfectAgent.of(steps, document).then(
      ({ final }) => final?.answer,
      // The fault is reported if the document is ever graded.
      (error) => (error instanceof SetupError ? { unanswerable: document.text } : Promise.reject(error)),
    );
    known.set(document, answer);
    return answer;
  };
}

/**
 * The run's documents, less each listed one that is an example or that a frozen set-up learnt from, and less their near
 * copies. The chain that comes back has them for its cases, if it had none. `graded` are the texts of a log that
 * is scored again, which keep their places.
 */
export async function holdoutSource(
  own: Chain,
  settings: DocumentSettings,
  setup: NamedSetup,
  { timeLimit = {}, graded = [] }: { timeLimit?: TimeLimit; graded?: readonly string[] },
): Promise<{ chain: Chain; source: DocumentSource }> {
  refuseOtherChain(setup, own.definition.name);
  const all = listedDocuments(own, settings);
  const chain = withCases(own, all);
  const choices = choicesOf(
    setup,
    chain.steps.map(({ agent }) => agent),
  ).filter((choice) => learns(choice, "examples"));
  const samples = teachingCases(
    chain,
    Math.max(0, ...choices.map(({ example, examples }) => (example ? 0 : examples))),
  );
  const marks = [
    ...samples.map(({ text }) => wordsHash(text)),
    ...choices.flatMap(({ example = [] }) => [example].flat()).map(({ data, answer }) => markOf(data, answer)),
    ...(setup.measured?.taughtTexts ?? []),
  ];
  let source = documentSource(chain, settings, undefined, all);
  if (source.size !== undefined && marks.length > 0) {
    const documents = [...oneTo(source.size).map(source.get), ...samples];
    const taught = await markedAmong(documents, marks, finalAnswers(chain, timeLimit));
    const texts = new Set([...taught].map(({ text }) => text));
    for (const text of graded) texts.delete(text);
    source = documentSource(chain, settings, (text) => texts.has(text), all);
  }
  return { chain, source: withChosen(source, settings) };
}

/** Generated documents cannot be left out, and lessons are refused where an example would be set aside. */
export function refuseTaught(
  { chain, setup, lessons }: Assembly,
  source: DocumentSource,
  seed: number,
  docs: number,
): void {
  const isGenerated = source.size === undefined;
  const sources = lessons?.sources ?? [];
  const seeds = sources.flatMap((from) => (from.chain === chain.definition.name ? (from.seed ?? []) : []));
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
    // The seed also catches hard twins, whose texts differ.
    const seen =
      isGenerated && seeds.includes(seed)
        ? 1
        : isTaught && numbersOf(source, docs).find((id) => isTaught(source.get(id).text));
    if (seen === undefined) continue;
    const fix = isGenerated
      ? "Use another --seed."
      : "Test on other documents, which --documents DIR gives to any chain.";
    throw new SetupError(`${what} document ${seen} of this run, which would flatter the result. ${fix}`);
  }
}
