import { documentStates } from "../../analysis/trials/graded-documents.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { SetupError } from "../../base/errors.js";
import { fingerprint } from "../../base/json.js";
import { groupBy, sum } from "../../base/lists.js";
import type { Lesson, Lessons } from "../../teach/lessons-file.js";
import { wordingFor } from "./wording.js";

/** A mistake must occur this often to get a lesson, since a single one may be an accident. */
const RECURRING = 2;
const SIMULATED_NOTE = "Simulated: some of these counts come from the mock, and say nothing about any real model.";

interface Learnt {
  lessons: Lessons;
  /** How many documents the file had not learnt from before. */
  newDocuments: number;
  /** Recurring patterns that the budget had no room for. */
  leftOut: Lesson[];
}

/** Adds the recurring failures of some runs to earlier lessons. `budget` is in characters, for each step's prompt. */
export function learn(logs: readonly RunLog[], earlier: Lessons, budget: number): Learnt {
  const chains = new Set([
    ...earlier.sources.map(({ chain }) => chain),
    ...logs.map(({ header }) => header.identity.chain),
  ]);
  if (chains.size > 1) {
    throw new SetupError(
      `Lessons belong to one chain or agent, but these are of ${[...chains].join(" and ")}. Keep a file for each.`,
    );
  }

  const sources = new Map(earlier.sources.map((source) => [source.run, source]));
  const seen: { step: string; pattern: string; lost: boolean }[] = [];
  let newDocuments = 0;
  for (const log of logs) {
    const { identity, steps } = log.header;
    const run = fingerprint(identity, 8);
    const known = sources.get(run);
    // If the run has been extended since the file learnt from it, only its new documents count.
    const taught = new Set(known?.texts);
    const fresh = [...documentStates(log).graded].filter(([id]) => !taught.has(log.documents.get(id)?.textHash ?? ""));
    if (fresh.length === 0) continue;
    const texts = [...(known?.texts ?? []), ...fresh.flatMap(([id]) => log.documents.get(id)?.textHash ?? [])];
    const seed = identity.documents === null ? identity.seed : undefined;
    sources.set(run, { run, chain: identity.chain, seed, docs: texts.length, texts });
    for (const trial of fresh.flatMap(([, trials]) => trials)) {
      newDocuments++;
      for (const [index, { mistakes }] of trial.steps.entries()) {
        const lost = trial.blame === index;
        seen.push(...mistakes.map(({ reason }) => ({ step: steps[index] ?? "", pattern: reason, lost })));
      }
    }
  }

  const keyOf = ({ step, pattern }: Pick<Lesson, "step" | "pattern">): string => `${step}/${pattern}`;
  const found = groupBy(seen, keyOf);
  const novel = [...found.values()].flatMap(([first, ...rest]) =>
    first && rest.length + 1 >= RECURRING && !earlier.entries.some((entry) => keyOf(entry) === keyOf(first))
      ? [{ step: first.step, pattern: first.pattern, fix: wordingFor(first.pattern) }]
      : [],
  );
  const counted = [...earlier.entries, ...novel].map((lesson: Lesson) => {
    if (lesson.pattern === undefined) return lesson;
    const own = found.get(keyOf(lesson)) ?? [];
    const { failures = 0, of = 0, cost = 0 } = lesson;
    return {
      ...lesson,
      failures: failures + own.length,
      of: of + newDocuments,
      cost: cost + own.filter(({ lost }) => lost).length,
    };
  });

  const order = logs[0]?.header.steps ?? [];
  const ranked = counted.sort(
    (a, b) =>
      order.indexOf(a.step) - order.indexOf(b.step) ||
      (b.cost ?? 0) - (a.cost ?? 0) ||
      (b.failures ?? 0) - (a.failures ?? 0),
  );
  const entries = [...groupBy(ranked, ({ step }) => step).values()].flatMap((own) => withinBudget(own, budget));
  const isSimulated = logs.some(({ header }) => header.identity.mock) && !earlier.notes.includes(SIMULATED_NOTE);
  const notes = isSimulated ? [...earlier.notes, SIMULATED_NOTE] : earlier.notes;
  return {
    lessons: { entries, sources: [...sources.values()], notes },
    newDocuments,
    leftOut: ranked.filter((lesson) => !entries.includes(lesson)),
  };
}

/** Lessons that a person wrote or edited always stay. The others fill the room that is left, costliest first. */
function withinBudget(ranked: readonly Lesson[], budget: number): Lesson[] {
  const isHandWritten = ({ pattern, fix }: Lesson): boolean => pattern === undefined || fix !== wordingFor(pattern);
  let room = budget - sum(ranked.filter(isHandWritten), ({ fix }) => fix.length);
  return ranked.filter((lesson) => {
    if (isHandWritten(lesson)) return true;
    if (lesson.fix.length > room) return false;
    room -= lesson.fix.length;
    return true;
  });
}
