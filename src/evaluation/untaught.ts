// Nothing is graded on a document that taught the set-up.

import { SetupError } from "../base/errors.js";
import { textHash } from "../base/json.js";
import type { Chain } from "../chain/define-chain.js";
import type { DocumentSettings } from "../documents/settings.js";
import { type DocumentSource, documentSource, listedDocuments, numbersOf, withCases } from "../documents/source.js";
import { choicesOf, type NamedSetup, refuseOtherChain } from "../execution/setup.js";
import { learns } from "../execution/stage.js";
import type { Assembly } from "./assemble.js";
import { withChosen } from "./choose.js";
import { teachingCases } from "./examples.js";

/** Equal for a text as a chain lists it and as a folder holds it, whatever its line ends and spacing. */
export const wordsHash = (text: string): string => textHash(text.normalize("NFC").replace(/\s+/g, " "));

function amongTexts(hashes: readonly string[]): ((text: string) => boolean) | undefined {
  const known = new Set(hashes);
  return known.size === 0 ? undefined : (text) => known.has(textHash(text)) || known.has(wordsHash(text));
}

/**
 * The run's documents, less each listed one that is an example or that a frozen set-up learnt from. The chain that
 * comes back has them for its cases, if it had none.
 */
export function untaughtSource(
  own: Chain,
  settings: DocumentSettings,
  setup: NamedSetup,
): { chain: Chain; source: DocumentSource } {
  refuseOtherChain(setup, own.definition.name);
  const all = listedDocuments(own, settings);
  const chain = withCases(own, all);
  const choices = choicesOf(
    setup,
    chain.steps.map(({ agent }) => agent),
  );
  const shown = Math.max(
    0,
    ...choices.map((choice) => (learns(choice, "examples") && !choice.example ? choice.examples : 0)),
  );
  const samples = teachingCases(chain, shown).map(({ text }) => wordsHash(text));
  const isTaught = amongTexts([...samples, ...(setup.measured?.taughtTexts ?? [])]);
  return { chain, source: withChosen(documentSource(chain, settings, isTaught, all), settings) };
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
    const isTaught = amongTexts(texts);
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
