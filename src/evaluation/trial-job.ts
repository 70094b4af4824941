import { asJson, sameJson } from "../base/json.js";
import { onDocument } from "../chain/chain-error.js";
import { pairKeyOf } from "../documents/source.js";
import { orderOf } from "../execution/requests.js";
import type { Job } from "../execution/schedule.js";
import { PerfectAgent } from "../grading/perfect-agent.js";
import { keysOf, trialKey } from "../log/log-state.js";
import { contextCheck } from "./context-check.js";
import type { Journal } from "./journal.js";
import { loggedCall } from "./logged-call.js";
import { answerKeyFor } from "./mock-run.js";
import type { Plan } from "./plan.js";
import { staleLog } from "./resume.js";
import { trial } from "./trial.js";

/** Logs a document if it is new, and returns the agent that knows its truth. */
export async function admit({ source, steps, chain }: Plan, journal: Journal, id: number): Promise<PerfectAgent> {
  const perfect = await PerfectAgent.of(steps, source.get(id));
  const { name, text, truth } = perfect.document;
  const [pairKey, expected] = [pairKeyOf(chain, perfect.document), asJson(perfect.last.expected.answer)];
  const record = { type: "document" as const, id, name, text, truth, pairKey, expected };
  const logged = journal.log.documents.get(id);
  // A logged document that has since changed gets this far only if no call was made for it.
  if (!logged || !sameJson(logged, keysOf(record))) journal.write(record);
  return perfect;
}

/** Takes one epoch of one document to its end, from wherever the log left it, and logs all that is new. */
export async function* trialJob(
  plan: Plan,
  journal: Journal,
  document: number,
  epoch: number,
  onStep: (step: string) => void,
): Job {
  const key = trialKey(document, epoch);
  try {
    const perfect = await admit(plan, journal, document);
    const checkContext = contextCheck(perfect);
    const { steps = [], calls = [] } = journal.log.unfinished.get(key) ?? {};
    yield* trial(plan, perfect, {
      epoch,
      logged: { steps: [...steps], calls: [...calls] },
      stale: (change) => staleLog(journal.path ?? "", [change], plan),
      beyond: {
        reply(stage, call, earlier) {
          plan.mock?.answerKeys.set(key, () => ({
            ...answerKeyFor(perfect, stage, stage.index, earlier),
            subject: call.subject,
          }));
          const order = orderOf(stage, call, plan.settings.seed, document, epoch);
          return loggedCall(journal, order, (fresh) => checkContext(stage, call, fresh, order.sampling.context));
        },
        record(step) {
          journal.write(step);
          onStep(step.step);
        },
      },
    });
  } catch (error) {
    throw onDocument(document, error);
  } finally {
    plan.mock?.answerKeys.delete(key);
  }
}
