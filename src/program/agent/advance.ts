import { setMaxListeners } from "node:events";
import { SetupError } from "../../base/errors.js";
import { oneTo } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { commandLauncher } from "../../endpoint/processes.js";
import type { Launcher } from "../../endpoint/run-agent.js";
import { startEndpoint } from "../../endpoint/server.js";
import type { LogRecord, TryRecord } from "../../log/records.js";
import { type Advance, workLeft } from "../../run/advance.js";
import type { Journal } from "../../run/journal.js";
import type { Unscored } from "../../run/logged-replies.js";
import { definitionFault } from "./draft.js";
import { blameFor } from "./grade/blame.js";
import { type Bench, gradedTry } from "./grade/tries.js";
import type { KnownCalls, Place } from "./known-calls.js";
import { sameCallIn } from "./logged-calls.js";
import { modelCalls, Unfinished } from "./model-calls.js";
import type { AgentPlan } from "./plan.js";

export interface AgentAdvance extends Advance {
  /** In a regrade: the calls of the earlier log, the documents that it has begun, and where to list what it cannot answer. */
  earlier?: { calls: KnownCalls; begun: readonly number[]; unscored: Unscored[] };
}

/** An agent may do some documents by rule. So many in a row without a call, or so many crashes, mean that it calls elsewhere. */
const MOST_WITHOUT_CALL = { answers: 8, stops: 3 };

export async function launcherOf({ agent: { definition, file } }: AgentPlan): Promise<Launcher> {
  const { run, command = [] } = definition;
  if (!run) return commandLauncher(command, file?.folder ?? process.cwd());
  return file?.launcher() ?? { ready: async () => run, close() {} };
}

/** Brings an agent's run up to `docs` documents, and then finds the blame for each that failed. */
export async function advanceAgent(
  plan: AgentPlan,
  journal: Journal,
  known: KnownCalls,
  asked: AgentAdvance,
): Promise<void> {
  const { watchdog, onProgress, earlier } = asked;
  const { extent, ids, epochsLeft } = workLeft(plan, journal, asked);
  const places = (earlier?.begun ?? ids).flatMap((document) =>
    epochsLeft(document).map((epoch) => ({ document, epoch })),
  );
  journal.start(extent);
  const failed = new AbortController();
  const signal = AbortSignal.any([watchdog.signal, failed.signal]);
  setMaxListeners(0, signal);
  const write = (record: LogRecord): void => {
    journal.write(record);
    known.take(record);
  };
  const [endpoint, launcher] = [await startEndpoint(), await launcherOf(plan)];
  const model = modelCalls({ plan, known, earlier: earlier && sameCallIn(earlier.calls), watchdog, signal, write });
  const bench: Bench = { plan, journal, known, model, endpoint, launcher, signal };

  /** Does the work for each place, as many at once as the run allows. The first fault ends them all. */
  async function forEach<Own extends Place>(
    all: readonly Own[],
    isReplay: boolean,
    work: (place: Own) => Promise<void>,
  ): Promise<void> {
    const queue = all.values();
    const worker = async (): Promise<void> => {
      for (const place of queue) {
        if (signal.aborted || watchdog.stop) return;
        try {
          await work(place);
        } catch (error) {
          if (signal.aborted || watchdog.excuses(error)) return;
          if (!(error instanceof Unfinished))
            return failed.abort(definitionFault(plan.source.get(place.document), error));
          if (isReplay || !error.cause) continue;
          if ("type" in error.cause) write(error.cause);
          else earlier?.unscored.push({ ...place, step: error.cause.unscoredAt, reason: "prompt_changed" });
        }
      }
    };
    await Promise.all(oneTo(plan.settings.concurrency).map(worker));
    failed.signal.throwIfAborted();
  }

  try {
    const total = extent.docs * extent.epochs;
    const report = (): void => onProgress?.(journal.log.trials.size, total, "documents");
    const recorder = callerCheck(journal, write);
    report();
    await forEach(places, false, async ({ document, epoch }) => {
      recorder.take(await gradedTry(bench, plan.source.get(document), epoch));
      report();
    });
    if (!watchdog.stop) recorder.finish();

    // Replays come last, since an agent may keep state, which a planted reply must not leave for a graded try.
    const unblamed = plan.settings.replay ? [...known.unblamed.values()] : [];
    let blamed = 0;
    await forEach(unblamed, true, async (tried) => {
      write(await blameFor(bench, plan.source.get(tried.document), tried));
      onProgress?.(++blamed, unblamed.length, "replayed for blame");
    });
  } finally {
    launcher.close();
    endpoint.close();
  }
}

/** Holds back the tries of an agent that has not called the endpoint yet, since they may measure something else. */
function callerCheck(
  { log }: Journal,
  write: (record: TryRecord) => void,
): { take(tried: TryRecord): void; finish(): void } {
  const held: TryRecord[] = [];
  const hasCalled = (): boolean =>
    log.trials.size > 0 || [...log.unfinished.values()].some(({ calls, infra }) => calls.length > 0 || infra);
  const refuse = (): never => {
    const stop = held.find((tried) => tried.stop)?.stop;
    const fix = stop
      ? `It stopped before its first call:\n  ${stop.message}`
      : "Point its client at the baseURL that run() is given, or for a command at OPENAI_BASE_URL or OLLAMA_HOST. If it needs no model for these, have it start on others with --sample.";
    throw new SetupError(
      `The agent made no call to chaingrade's endpoint on ${plural(held.length, "document")}. ${fix}`,
    );
  };
  return {
    take(tried) {
      held.push(tried);
      if (hasCalled()) held.splice(0).forEach(write);
      else if (
        held.length >= MOST_WITHOUT_CALL.answers ||
        held.filter(({ stop }) => stop).length >= MOST_WITHOUT_CALL.stops
      )
        refuse();
    },
    finish() {
      if (held.length > 0 && !hasCalled()) refuse();
      held.splice(0).forEach(write);
    },
  };
}
