import { existsSync } from "node:fs";
import { factsOf } from "../../analysis/summary/summary.js";
import { loadRun } from "../../analysis/trials/run-log.js";
import { type FileKind, requireReplaceable, saveOwnFile } from "../../base/own-files.js";
import { parseSettings } from "../../base/settings.js";
import { plural } from "../../base/words.js";
import { figure, NO_DATA } from "../../report/page/figures.js";
import { code, paragraph, t, table, when } from "../../report/page/page.js";
import { cautions } from "../../report/run/run-headline.js";
import { formatLessons, type Lessons, readLessons } from "../../teach/lessons-file.js";
import { learn as learnFrom } from "../../workflows/learn/learn.js";
import { learnSettings } from "../command-settings.js";
import type { Flags } from "../flags.js";
import { printResult } from "../output.js";

export function learn(paths: string[], flags: Flags): void {
  const { out, budget } = parseSettings(learnSettings, flags);
  const logs = paths.map((path) => loadRun(path));
  const earlier: Lessons = existsSync(out) ? readLessons(out) : { entries: [], sources: [], notes: [] };
  const steps = logs.flatMap(({ header }) => header.steps);
  // An existing lessons file may be rewritten, because everything in it is merged into the new one.
  const lessonsFile: FileKind = {
    name: "a lessons file of this chain",
    fix: "Choose another --out.",
    recognizes: () =>
      earlier.entries.length + earlier.sources.length > 0 && earlier.entries.every(({ step }) => steps.includes(step)),
  };
  requireReplaceable(out, lessonsFile);
  const { lessons, newDocuments, leftOut } = learnFrom(logs, earlier, budget);
  const { entries } = lessons;
  const isWritten = newDocuments > 0 && entries.length > 0;
  if (isWritten) saveOwnFile(out, formatLessons(lessons), lessonsFile);

  const rows = entries.map(({ step, pattern, failures, of, cost, fix }) => [
    code(step),
    pattern ?? NO_DATA,
    pattern ? `${failures}/${of}` : NO_DATA,
    figure(cost),
    fix,
  ]);
  const nothing =
    newDocuments === 0
      ? "These logs hold no graded document that the file has not learnt from."
      : "No failure recurs, so there is nothing to learn.";
  // A seed changes only generated documents.
  const others = logs.every(({ header }) => header.identity.documents === null)
    ? t`another ${code("--seed")}`
    : t`${code("--documents")} and a folder of labelled documents that these logs do not hold`;
  const facts = logs.map(factsOf);
  const simulated = facts.some((run) => run.simulated);
  const file = isWritten ? out : undefined;
  const advice = t`Edit them as you like, then test them on other documents: ${code(`run --lessons ${out}`)}, with ${others}.`;
  const page = [
    ...cautions(facts),
    ...when(isWritten, table(["Step", "Pattern", ">Seen", ">Lost", "Fix"], rows)),
    paragraph(
      isWritten ? advice : nothing,
      leftOut.length > 0 && `The --budget had no room for ${plural(leftOut.length, "more lesson")}.`,
    ),
  ];
  const json = { simulated, file: file ?? null, documents: newDocuments, lessons: entries, leftOut };
  printResult(flags.json, json, page, { Lessons: file });
}
