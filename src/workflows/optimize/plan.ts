import { basename, dirname } from "node:path";
import { fingerprint } from "../../base/json.js";
import type { AnswerOf } from "../../base/near-copies/groups.js";
import { plural } from "../../base/words.js";
import type { Document } from "../../documents/document.js";
import type { Subject } from "../../run/plan.js";
import type { Watchdog } from "../../run/watchdog.js";
import type { DocumentSplit } from "../../search/documents.js";
import { splitDocuments } from "../../search/documents.js";
import type { DoubtfulLabel } from "../../search/doubtful-labels.js";
import { doubtfulLabels } from "../../search/doubtful-labels.js";
import type { Confirmation } from "../../search/ledger.js";
import { noneFresh, readLedger } from "../../search/ledger.js";
import type { OptionPlan, Searcher } from "../../search/searcher.js";
import type { OptimizeSettings } from "../../search/settings.js";
import { acceptedNeeded } from "../../stats/risk-control.js";
import { documentsToShow } from "../../stats/sample-size.js";

// Plans a search without a server: its documents, its options, and how many fresh documents can confirm it.

/** A chain or an agent, with the way to search it. */
export interface Searched {
  subject: Subject;
  searcher: Searcher;
  /** Cheapest first. None for the mock. */
  modelNames: readonly string[];
}

export interface SearchPlan extends OptionPlan {
  subject: Subject;
  settings: OptimizeSettings;
  /** Where the set-up goes. */
  path: string;
  split: DocumentSplit;
  /** How many documents the confirmation wants. */
  docs: number;
  /** How many of those it can get. */
  fresh: number;
  /** How many no search in the folder has used. Undefined if they are generated. */
  unused: number | undefined;
  /** The confirmations that the same command has begun before. */
  earlier: Confirmation[];
  /** A hash of the search's inputs, by which a repeated command is recognised. */
  asked: string;
  answerOf: AnswerOf<Document>;
  doubtfulLabels: DoubtfulLabel[];
}

const LEAST_CONFIRMED = 40;

export const setupPathOf = ({ definition }: Subject, out: string | undefined): string =>
  out ?? `runs/${definition.name.replace(/[^\w-]+/g, "-")}.optimized.yaml`;

/** A warning if so few documents cannot show the target. */
export function tooFewFor(target: number, docs: number): string[] {
  const needed = documentsToShow(target) ?? Infinity;
  return docs < needed
    ? [`Showing the target takes ${plural(needed, "fresh document")}, all passing, and this confirmation has ${docs}.`]
    : [];
}

export async function planSearch(
  { subject, searcher, modelNames }: Searched,
  settings: OptimizeSettings,
  watchdog?: Watchdog,
): Promise<SearchPlan> {
  const models = modelNames.length > 0 ? modelNames : [undefined];
  const timeLimit = watchdog?.timeLimit(settings.timeout) ?? { seconds: settings.timeout };
  const path = setupPathOf(subject, settings.out);
  // A bound is usually shown with a third of its error, on two thirds of the documents.
  const toShowBound =
    settings.maxError && Math.ceil(1.5 * (acceptedNeeded(settings.maxError / 3, settings.maxError) ?? 0));
  const docs = settings.docs ?? Math.max(LEAST_CONFIRMED, documentsToShow(settings.target) ?? 0, toShowBound ?? 0);
  const answerOf = searcher.answerOf(timeLimit);
  const split = await splitDocuments(subject, settings, dirname(path), answerOf);
  const options = await searcher.plan({ settings, split, models, timeLimit });
  const tuned = split.tune.map(({ text }) => text);
  const asked = fingerprint([
    ...options.identity,
    tuned,
    settings.countSlips,
    docs,
    settings.maxError,
    split.corrections.map(({ text }) => text),
  ]);
  const earlier = readLedger(dirname(path)).confirmations.filter(
    (confirmation) => confirmation.file === basename(path) && confirmation.asked === asked,
  );
  const unused = await split.countUnused();
  const room = Math.max(unused ?? docs, ...earlier.map(({ documents }) => documents.length));
  if (room === 0) throw noneFresh(dirname(path));
  return {
    ...options,
    subject,
    settings,
    path,
    split,
    docs,
    fresh: Math.min(docs, room),
    unused,
    earlier,
    asked,
    answerOf,
    doubtfulLabels: await doubtfulLabels(split.all, answerOf),
  };
}
