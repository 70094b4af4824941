import type { RunLog } from "../analysis/trials/run-log.js";
import { promptOf } from "../answer/answer-task.js";
import { orderOf, warmUp } from "../answer/requests.js";
import { readVerdict, verifierDraft } from "../answer/verifier.js";
import { chunks, oneTo, present } from "../base/lists.js";
import { type Random, randomFor } from "../base/random.js";
import { numbersOf } from "../documents/source.js";
import { CORRUPTIONS } from "../grade/corruption-kinds.js";
import { corruptionsOf, firstWrongValue, type Question, writtenForm } from "../grade/corruptions.js";
import { callsOf, trialKey } from "../log/log-state.js";
import { contextCheck } from "../program/chain/grade/context-check.js";
import { answerKeyFor } from "../program/chain/grade/mock-run.js";
import { admit, recheckTrial } from "../program/chain/grade/trial-job.js";
import type { OnProgress } from "../run/advance.js";
import { Journal } from "../run/journal.js";
import { loggedCall } from "../run/logged-call.js";
import { LoggedReplies } from "../run/logged-replies.js";
import { restartOutdated } from "../run/outdated.js";
import type { Plan } from "../run/plan.js";
import { type Job, schedule, waveSize } from "../run/schedule.js";
import type { Watchdog } from "../run/watchdog.js";
import { onDocument } from "../step/user-code.js";

interface AuditCase {
  answer: unknown;
  written: unknown;
  /** Null for the right answer. */
  corruption: string | null;
  field?: string;
}

/** The right answer, and one wrong one of each kind that code could not catch. */
async function casesFor(question: Question, random: Random): Promise<AuditCase[]> {
  const all = corruptionsOf(question);
  // One order of fields for all kinds, so that a cent and a dollar are wrong in the same place.
  const fields = random.shuffle([...new Set(all.map(({ field }) => field))]);
  const ordered = random.shuffle(all).sort((a, b) => fields.indexOf(a.field) - fields.indexOf(b.field));
  const wrong: AuditCase[] = [];
  for (const kind of CORRUPTIONS) {
    const found = await firstWrongValue(
      question,
      ordered.filter((corruption) => corruption.kind === kind),
    );
    if (!found) continue;
    const { kept: answer, corruption } = found;
    wrong.push({
      answer,
      written: question.step.write(answer) ?? corruption.answer,
      corruption: kind,
      field: corruption.field,
    });
  }
  return [{ answer: question.expected.answer, written: writtenForm(question), corruption: null }, ...wrong];
}

export async function* auditJob(
  plan: Plan,
  journal: Journal,
  document: number,
  judged: Set<string>,
  onDone: () => void,
): Job {
  const { steps, repeats } = present(plan.header.identity.audit ?? undefined, "audit");
  const judges = plan.header.verifier ? (["model", "verifier"] as const) : (["model"] as const);
  try {
    const perfect = await admit(plan, journal, document);
    const checkContext = contextCheck(perfect);
    for (const [order, judge] of judges.entries()) {
      for (const stage of plan.stages.filter(({ steps: [step] }) => steps.includes(step.name))) {
        const { task, turn } = present(perfect.at(stage), "label");
        const answerKey = answerKeyFor(perfect, stage, stage.index, turn);
        const step = answerKey.step.name;
        const cases = await casesFor(answerKey, randomFor(plan.settings.seed, document, step, "audit"));
        const asks = cases.flatMap((auditCase) => oneTo(repeats).map((repeat) => ({ ...auditCase, repeat })));
        for (const [index, { answer, written, ...about }] of asks.entries()) {
          const n = order * asks.length + index + 1;
          if (judged.has(`${document}/${step}/${n}`)) continue;
          plan.mock?.answerKeys.set(trialKey(document, 1), async () => ({ ...answerKey, subject: answer }));
          const call = {
            role: "verifier" as const,
            n,
            attempt: 1,
            task,
            prompt: promptOf(verifierDraft(task, written), task, stage.mitigations),
          };
          // Beside a verifier of its own, the model judges as it would work.
          const use = judge === "model" && judges.length > 1 ? stage.worker : stage.verifier;
          const asked = {
            ...orderOf(stage, call, plan.settings.seed, document, 1),
            ...use,
            rank: [order, stage.index, document],
          };
          const [made] = callsOf(
            journal.log.unfinished.get(trialKey(document, 1)) ?? { calls: [] },
            step,
            call.role,
            n,
          );
          const reply =
            made?.reply ??
            (yield* loggedCall(journal, asked, (fresh) => checkContext(stage, call, fresh, use.sampling.context)));
          if (!reply) return;
          journal.write({ type: "verdict", document, epoch: 1, step, n, judge, ...about, ...readVerdict(reply) });
        }
      }
    }
    journal.write({ type: "audited", document });
    onDone();
  } catch (error) {
    throw onDocument(document, error);
  } finally {
    plan.mock?.answerKeys.delete(trialKey(document, 1));
  }
}

/** Makes the audit again on its logged replies, to see whether the chain's code still leads to the logged prompts. */
async function findAuditChange(plan: Plan, path: string): Promise<string | undefined> {
  const earlier = new LoggedReplies(path);
  const again = await Journal.open(plan, undefined, { earlier, recheck: recheckTrial(plan) });
  again.start({ docs: earlier.log.planned.docs, epochs: 1 });
  // No call is ever yielded, so the first step takes a job to its end.
  for (const id of earlier.ids) await auditJob(plan, again, id, new Set(), () => {}).next();
  const [changed] = earlier.unscored;
  if (changed) return `the verifier would be shown another answer or prompt at ${changed.step}`;
  return again.log.verdicts.length < earlier.log.verdicts.length ? "fewer answers count as wrong now" : undefined;
}

/** Shows each verifier answers whose rightness is known. It logs and resumes like a run. */
export async function runAudit(
  plan: Plan,
  path: string | undefined,
  watchdog: Watchdog,
  onProgress?: OnProgress,
  onNotice?: (notice: string) => void,
): Promise<RunLog> {
  const journal = await Journal.open(plan, path, { recheck: recheckTrial(plan) });
  try {
    await restartOutdated([{ journal, findChange: () => findAuditChange(plan, present(path, "log")) }], {
      watchdog,
      goesOn: journal.isExtended,
      onNotice,
    });
    const { log } = journal;
    const docs = Math.max(plan.docs, log.plannedNumbers().findLastIndex((id) => log.audited.has(id)) + 1);
    const ids = numbersOf(plan.source, docs).filter((id) => !log.audited.has(id));
    const judged = new Set(log.verdicts.map(({ document, step, n }) => `${document}/${step}/${n}`));
    if (ids.length > 0) await warmUp(plan.stages, watchdog.signal);
    journal.start({ docs, epochs: 1 });
    const report = (): void => onProgress?.(log.audited.size, docs);
    report();
    const { concurrency } = plan.settings;
    const waves = chunks(ids, waveSize(concurrency)).map((wave) =>
      wave.map((id) => auditJob(plan, journal, id, judged, report)),
    );
    await schedule(waves.values(), concurrency, watchdog);
    return log;
  } finally {
    journal.close();
  }
}
