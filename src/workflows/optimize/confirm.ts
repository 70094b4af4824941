// Runs a frozen set-up once on fresh documents, and the bare program on the first of them.

import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { documentStates } from "../../analysis/trials/graded-documents.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import type { ModelAccess } from "../../answer/connection.js";
import type { NamedSetup, Setup } from "../../answer/setup/setup.js";
import { readSetup, stemOfSetup, writeSetup } from "../../answer/setup/setup-file.js";
import { fingerprint } from "../../base/json.js";
import { oneTo } from "../../base/lists.js";
import { hashIn, wordsHash } from "../../base/near-copies/marks.js";
import { documentSource } from "../../documents/source.js";
import { advance } from "../../run/advance.js";
import type { Models } from "../../run/model-sources.js";
import { restartOutdated } from "../../run/outdated.js";
import type { Plan } from "../../run/plan.js";
import type { Program } from "../../run/program.js";
import type { OnProgress } from "../../run/progress-counter.js";
import { ResumeRefused } from "../../run/resume.js";
import { openRun, planRun, type RunControl, runPlan } from "../../run/run.js";
import { runSettings } from "../../run/settings.js";
import type { Watchdog } from "../../run/watchdog.js";
import type { Holdout } from "../../search/documents.js";
import type { Confirmation } from "../../search/ledger.js";
import { readLedger, record, reserve } from "../../search/ledger.js";
import type { FoundSetup } from "../../search/searcher.js";
import { SearchStopped } from "../../search/trials.js";
import type { SearchPlan } from "./plan.js";

export interface ConfirmInputs extends Models, ModelAccess {
  watchdog: Watchdog;
  onProgress?(what: string, ...counts: Parameters<OnProgress>): void;
}

export type Runs = Record<"confirmed" | "baseline", { log: RunLog; path: string }>;

interface ConfirmContext {
  plan: SearchPlan;
  inputs: ConfirmInputs;
  setup: Setup;
  bare: Setup;
  setupHash: string;
}

interface ConfirmationRun {
  confirmation: Confirmation;
  documents: Holdout;
  log: RunLog;
  planned: Plan;
}

const logPathOf = ({ path }: SearchPlan, id: string, name: keyof Runs): string =>
  `${stemOfSetup(path)}.${id}.${name}.jsonl`;

/**
 * Resumes one of the `earlier` confirmations if the search has found the same set-up again, and else begins a new one.
 */
export async function confirm(
  plan: SearchPlan,
  inputs: ConfirmInputs,
  { setup, bare }: Pick<FoundSetup, "setup" | "bare">,
  earlier: readonly Confirmation[],
): Promise<{ runs: Runs; isFinished: boolean; program: Program; setup: Setup; documents: Holdout }> {
  const setupHash = fingerprint([setup, plan.docs, plan.subject.definition.version, inputs.mock], 8);
  const context = { plan, inputs, setup, bare, setupHash };
  const own = earlier.findLast((one) => one.setupHash === setupHash);
  const { confirmation, documents, log, planned } = (own && (await resume(context, own))) ?? (await begin(context));
  const runs = {
    confirmed: { log, path: logPathOf(plan, confirmation.id, "confirmed") },
    baseline: await runBaseline(context, documents, logPathOf(plan, confirmation.id, "baseline")),
  };
  const isFinished = Object.values(runs).every(({ log }) => documentStates(log).graded.size === log.planned.docs);
  record(dirname(plan.path), [], { ...confirmation, isFinished });
  return { runs, isFinished, documents, program: planned.program, setup: withoutDocuments(context, documents) };
}

/** The documents are recorded as used before the model sees the first, so they stay used however the run ends. */
async function begin(context: ConfirmContext): Promise<ConfirmationRun> {
  const { plan, inputs, setupHash } = context;
  const id = freeId(plan, setupHash);
  const { marks, ...documents } = await plan.split.draw(id, plan.docs);
  const run = await planConfirmed(context, documents);
  const file = basename(plan.path);
  const confirmation = { id, file, setupHash, asked: plan.asked, documents: marks.map(hashIn), isFinished: false };
  reserve(dirname(plan.path), marks, confirmation);
  const path = logPathOf(plan, id, "confirmed");
  const log = await runPlan(run, path, controlOf(inputs, "confirmed"));
  return { confirmation, documents, log, planned: run };
}

/** An id that no confirmation in the folder has had, so that a generator makes other documents for it. */
function freeId(plan: SearchPlan, id: string): string {
  const isTaken =
    readLedger(dirname(plan.path)).confirmations.some((earlier) => earlier.id === id) ||
    [logPathOf(plan, id, "confirmed"), logPathOf(plan, id, "baseline")].some(existsSync);
  return isTaken ? freeId(plan, fingerprint(id, 8)) : id;
}

/** Returns undefined if the log is gone or out of date, because its documents would then be answered a second time. */
async function resume(context: ConfirmContext, confirmation: Confirmation): Promise<ConfirmationRun | undefined> {
  const { plan, inputs } = context;
  const path = logPathOf(plan, confirmation.id, "confirmed");
  const documents = plan.split.drawAgain(confirmation, plan.docs);
  if (!documents || !existsSync(path)) return undefined;
  const planned = await planConfirmed(context, documents);
  const run = await unlessRefused(openRun(planned, path));
  if (!run) return undefined;
  const { watchdog } = inputs;
  try {
    await restartOutdated([run], { watchdog, goesOn: !confirmation.isFinished });
    // The check of the log was interrupted. That shows no change, so it must not use up fresh documents.
    if (run.journal.path === undefined) throw new SearchStopped();
    if (run.journal.log.starts.length === 0) return undefined;
    await advance(run, { ...controlOf(inputs, "confirmed"), docs: planned.docs });
    return { confirmation, documents, log: run.journal.log, planned };
  } finally {
    run.journal.close();
  }
}

/** The bare run confirms nothing, so it starts again on the same documents if its log no longer holds. */
async function runBaseline(context: ConfirmContext, documents: Holdout, path: string): Promise<Runs["baseline"]> {
  const { plan, inputs, bare } = context;
  const planned = await planOn(context, documents, bare, plan.settings.baselineDocs);
  const run = (overwrite: boolean): Promise<RunLog> =>
    runPlan({ ...planned, settings: { ...planned.settings, overwrite } }, path, controlOf(inputs, "baseline"));
  return { path, log: (await unlessRefused(run(false))) ?? (await run(true)) };
}

const controlOf = ({ watchdog, onProgress }: ConfirmInputs, run: keyof Runs): RunControl => ({
  watchdog,
  onProgress: (...counts) => onProgress?.(run, ...counts),
});

const unlessRefused = <Result>(work: Promise<Result>): Promise<Result | undefined> =>
  work.catch((error) => (error instanceof ResumeRefused ? undefined : Promise.reject(error)));

/** A pool row that nobody has read is still fresh. If a confirmation takes one, it leaves the pool, with its near copies. */
function withoutDocuments({ plan, setup }: ConfirmContext, { cases, seed }: Holdout): Setup {
  if (!Object.values(setup.steps ?? {}).some(({ pool }) => pool)) return setup;
  const confirming = cases ?? oneTo(plan.docs).map(documentSource(plan.subject, { ...plan.settings, seed }).get);
  const allowed = new Set(plan.split.poolWithout(confirming).map(({ text }) => wordsHash(text)));
  const steps = Object.entries(setup.steps ?? {}).map(([name, keys]) => [
    name,
    keys.pool ? { ...keys, pool: keys.pool.filter(({ mark = "" }) => allowed.has(hashIn(mark))) } : keys,
  ]);
  return { ...setup, steps: Object.fromEntries(steps) };
}

/** The set-up is written and read back, so that the confirmation measures the very file that the user gets. */
async function planConfirmed(context: ConfirmContext, documents: Holdout): Promise<Plan> {
  const { plan } = context;
  writeSetup(plan.path, withoutDocuments(context, documents));
  const planned = await planOn(context, documents, readSetup(plan.path), plan.docs);
  return { ...planned, header: { ...planned.header, confirmation: true } };
}

/** Clears the settings that would choose other documents than the cases. */
const NO_OTHER_SOURCE = {
  documents: undefined,
  text: undefined,
  id: undefined,
  hard: false,
  traps: [],
  items: undefined,
};

function planOn(
  { plan, inputs }: ConfirmContext,
  { seed, cases }: Holdout,
  setup: NamedSetup,
  most: number,
): Promise<Plan> {
  const docs = Math.min(most, cases?.length ?? plan.docs);
  const settings = runSettings.parse({ ...plan.settings, ...(cases && NO_OTHER_SOURCE), seed, docs });
  return planRun(cases ? plan.subject.withCases(cases) : plan.subject, { ...inputs, setup, isHeldOut: true }, settings);
}
