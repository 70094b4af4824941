import type { RunLog } from "../analysis/trials/run-log.js";
import { lessonsIn } from "../answer/mitigations/lessons.js";
import type { Setup, StepKeys } from "../answer/setup/setup.js";
import { SetupError } from "../base/errors.js";
import { parseSettings, withoutUndefined } from "../base/settings.js";
import type { StepOutcome } from "../grade/outcome.js";
import { trialKey } from "../log/log-state.js";
import type { RunRecord } from "../log/records.js";
import type { Model } from "../models/model.js";
import { kindOfRun } from "../program/subject-of.js";
import { EarlierLog, type Unscored } from "../run/earlier-log.js";
import type { Subject } from "../run/plan.js";
import { planRun, rerun } from "../run/run.js";
import { type RunSettings, runSettings } from "../run/settings.js";

export interface Regraded {
  before: RunLog;
  after: RunLog;
  /** Each step whose outcome is now another. */
  changed: { document: number; epoch: number; step: string; was: StepOutcome; now: StepOutcome }[];
  unscored: Unscored[];
  warnings: string[];
}

/** The run's documents, where their truths have been corrected. */
export type CorrectedDocuments = Pick<RunSettings, "documents" | "text" | "id" | "encoding">;

const NO_MODEL: Model = { name: "", chat: () => Promise.reject(new Error("A regrade calls no model")) };

/** Runs today's chain or agent on a log's documents, answering each call from that log. The new log goes to `out`. */
export async function regradeLog(
  path: string,
  out: string,
  subject: Subject,
  corrected: CorrectedDocuments,
): Promise<Regraded> {
  const earlier = new EarlierLog(path);
  const before = earlier.log;
  const { identity } = before.header;
  const kind = kindOfRun(before.header);
  if (identity.chain !== subject.definition.name || kind !== subject.kind) {
    throw new SetupError(
      `${path} is a run of the ${kind} ${identity.chain}, not of ${subject.definition.name}. Name its file with --${kind}.`,
    );
  }
  const { seed, traps, items, audit } = identity;
  const { concurrency, timeout } = before.starts.at(-1) ?? {};
  const settings = parseSettings(runSettings, {
    ...corrected,
    docs: before.planned.docs,
    seed,
    traps,
    items: items ?? undefined,
    concurrency,
    timeout,
  });
  const offline = { models: async () => undefined, standIn: NO_MODEL, signal: new AbortController().signal };
  const setup = setupOf(before, subject);
  const plan = await planRun(subject, { ...offline, setup, audit: audit ?? undefined, earlier }, settings);
  const after = await rerun({ ...plan, header: updatedHeader(before.header, plan.header) }, earlier, out);

  const mayMissTools = !plan.isCheckedByRunning && identity.tools === "native" && !earlier.hasSchemas;
  const warnings =
    mayMissTools && identity.prompts !== plan.header.identity.prompts
      ? [
          "The chain's prompts have changed, and this log does not hold native tools. If you edited a tool's description or parameters, run the model again.",
        ]
      : [];
  return { before, after, changed: changes(before, after), unscored: earlier.unscored, warnings };
}

/** The set-up of a logged run, as far as it shapes the prompts. The lessons are those that its prompts hold. */
function setupOf({ header, instructions: systemMessages }: RunLog, { stepNames }: Subject): Setup {
  const { mitigation, attempts, votes, tools, lessons: lessonsHash, steps = {} } = header.identity;
  const keysAt = (name: string): StepKeys => {
    const { tools, attempts, options, instructions, example, pool, when } = steps[name] ?? {};
    const lessons = lessonsIn(systemMessages.get(name)?.text ?? "");
    return {
      ...options,
      when,
      tools,
      attempts,
      instructions,
      example,
      pool: pool ? header.pools?.[pool] : undefined,
      lessons: lessons.length > 0 ? lessons : undefined,
    };
  };
  const known = Object.keys(steps).filter((name) => steps[name]?.when);
  return {
    mitigation,
    attempts: attempts ?? undefined,
    votes: votes ?? undefined,
    tools,
    lessons: lessonsHash === null ? undefined : [],
    steps: Object.fromEntries([...known, ...stepNames].map((name) => [name, keysAt(name)])),
  };
}

/** The logged header, in which whatever depends on the definition or the documents is brought up to date. */
function updatedHeader(logged: RunRecord, today: RunRecord): RunRecord {
  const { format, chaingrade, steps, mitigations, applicable, unlabelled } = today;
  const { chainVersion, prompts, documents, agent } = today.identity;
  // An agent's newly named step was logged as `other`, so it inherits the model and settings of that.
  const forTodaysSteps = <Value>(byStep: Record<string, Value> | undefined): Record<string, Value> | undefined =>
    byStep &&
    Object.fromEntries(
      steps.flatMap((name) => [byStep[name] ?? byStep.other].flatMap((value) => (value ? [[name, value]] : []))),
    );
  return {
    ...logged,
    format,
    chaingrade,
    steps,
    mitigations,
    applicable,
    unlabelled,
    stepModels: forTodaysSteps(logged.stepModels),
    identity: withoutUndefined({
      ...logged.identity,
      chainVersion,
      prompts,
      documents,
      agent,
      steps: forTodaysSteps(logged.identity.steps),
    }),
  };
}

function changes(before: RunLog, after: RunLog): Regraded["changed"] {
  return [...after.trials.values()].flatMap(({ document, epoch, steps }) =>
    after.header.steps.flatMap((step, index) => {
      const was = before.trials.get(trialKey(document, epoch))?.steps[before.header.steps.indexOf(step)]?.outcome;
      const now = steps[index]?.outcome;
      return was && now && was !== now ? [{ document, epoch, step, was, now }] : [];
    }),
  );
}
