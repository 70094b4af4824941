import { choicesOf, refuseOtherProgram } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { present } from "../base/lists.js";
import type { AnswerOf } from "../base/near-copies/groups.js";
import { listed, plural } from "../base/words.js";
import type { Documented } from "../documents/definition.js";
import type { Document } from "../documents/document.js";
import { countOf, type DocumentSource, hasOwnDocuments, listedDocuments, withCases } from "../documents/source.js";
import type { Step } from "../step/step.js";
import { holdoutSource } from "../teach/holdout.js";
import { withChosen } from "./choose.js";
import type { EarlierLog } from "./earlier-log.js";
import type { RunInputs } from "./plan.js";
import type { RunSettings } from "./settings.js";

const MOST_NAMED = 8;

export interface RunDocuments<Owner> {
  /** The chain or agent. If it has no documents of its own, it now has the run's as its cases. */
  owner: Owner;
  source: DocumentSource;
  docs: number;
  warnings: string[];
}

/** The documents that a run grades. `answerOf` gives a document's right final answer, which near copies must share. */
export async function runDocuments<Owner extends Documented>(
  defined: Owner,
  steps: readonly Step[],
  answerOf: AnswerOf<Document>,
  { setup: given, isHeldOut, earlier }: RunInputs,
  settings: RunSettings,
): Promise<RunDocuments<Owner>> {
  refuseOtherProgram(given, defined.definition.name);
  const setup = isHeldOut ? {} : given;
  const isFromLog =
    earlier && !settings.documents && [...earlier.documents.values()].some(({ name }) => name !== undefined);
  if (isFromLog) return loggedDocuments(defined, earlier);

  const all = listedDocuments(defined, settings);
  const owner = withCases(defined, all);
  const holdout = await holdoutSource(owner, settings, all, {
    choices: choicesOf(setup, steps),
    taughtTexts: setup.measured?.taughtTexts ?? [],
    graded: [...(earlier?.documents.values() ?? [])].map(({ text }) => text),
    answerOf,
  });
  const source = earlier ? asEarlier(holdout, earlier) : withChosen(holdout, settings);
  return { owner, source, docs: countOf(source, settings.docs), warnings: setAsideWarnings(source) };
}

function setAsideWarnings({ setAside }: DocumentSource): string[] {
  if (setAside.length === 0) return [];
  const others = setAside.length - MOST_NAMED;
  const names = [...setAside.slice(0, MOST_NAMED), ...(others > 0 ? [plural(others, "other")] : [])];
  return [
    `The set-up was shown the text of ${listed(names)}, or a near copy. What it was shown is left out of the run, with every copy. To pair this run with another, take those out of the documents.`,
  ];
}

/** A regrade reads the user's own documents from the log, unless they are named again. */
function loggedDocuments<Owner extends Documented>(defined: Owner, earlier: EarlierLog): RunDocuments<Owner> {
  const { header, planned } = earlier.log;
  // Its example was set aside from the run's documents, so the log does not hold it.
  if (!hasOwnDocuments(defined) && header.mitigations.example && !header.identity.steps) {
    throw new SetupError(
      `${earlier.path} took its example from a document that it does not hold. Add the run's --documents.`,
    );
  }
  const get: DocumentSource["get"] = (id) => {
    const { text, truth, name, row } = present(earlier.documents.get(id), "document");
    return { id, text, truth, name, row };
  };
  const logged = {
    traps: [],
    hard: false,
    items: null,
    size: LIMITS.docs,
    hash: header.identity.documents,
    setAside: [],
    get,
  };
  const source = asEarlier(logged, earlier);
  return { owner: withCases(defined, earlier.ids.map(get)), source, docs: planned.docs, warnings: [] };
}

/** The source with the earlier run's choice of documents. It refuses one that cannot be that run's. */
function asEarlier(source: DocumentSource, { log, path }: EarlierLog): DocumentSource {
  const { documents: hash, chosen } = log.header.identity;
  const numbers = log.plannedNumbers();
  if ((source.hash === null) !== (hash === null) || numbers.some((number) => number > (source.size ?? number))) {
    throw new SetupError(
      `${path} was run on ${numbers.length} ${hash === null ? "generated" : "listed"} documents, which these are not. Give the --chain and --documents of that run.`,
    );
  }
  return { ...source, chosen: chosen && { by: chosen.by, numbers, count: numbers.length } };
}
