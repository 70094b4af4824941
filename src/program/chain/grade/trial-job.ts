import { orderOf } from "../../../answer/requests.js";
import { sameJson } from "../../../base/json.js";
import { faultOn, pairKeyOf } from "../../../documents/document.js";
import { trialKey } from "../../../log/log-state.js";
import type { Journal } from "../../../run/journal.js";
import { loggedCall } from "../../../run/logged-call.js";
import type { Plan } from "../../../run/plan.js";
import { isAsLogged, type Recheck, staleLog } from "../../../run/resume.js";
import type { Job } from "../../../run/schedule.js";
import type { ChainChanges } from "./chain-changes.js";
import { contextCheck } from "./context-check.js";
import { tellMock } from "./mock-run.js";
import { PerfectAgent } from "./perfect-agent.js";
import { trial } from "./trial.js";

/** Logs a document if it is new, and returns the agent that knows its truth. */
export async function admit({ source, steps, chain }: Plan, journal: Journal, id: number): Promise<PerfectAgent> {
  const perfect = await PerfectAgent.of(steps, source.get(id));
  journal.admit(perfect.document, pairKeyOf(chain, perfect.document), perfect.final?.answer);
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
        reply(stage, call, earlier, input) {
          tellMock(plan.mock, perfect, epoch, stage, call, earlier, input);
          const order = orderOf(stage, call, plan.settings.seed, document, epoch);
          return loggedCall(journal, order, (fresh) => checkContext(stage, call, fresh, order.sampling.context));
        },
        record(step) {
          journal.write(step);
          const at = plan.header.steps.indexOf(step.step);
          for (const name of plan.header.steps.slice(at, step.ends ? undefined : at + 1)) onStep(name);
        },
      },
    });
  } catch (error) {
    throw faultOn(plan.source.get(document), error);
  } finally {
    plan.mock?.answerKeys.delete(key);
  }
}

/** Takes a logged try through the chain again, on its logged replies. `changes` hears of what does not stop a resume. */
export function recheckTrial(plan: Plan, changes?: ChainChanges): Recheck {
  return async (logged, log, stale) => {
    const document = plan.source.get(logged.document);
    const name = log.nameOf(document.id);
    if (!isAsLogged(plan.chain, document, log)) throw stale(`document ${name} is not the one in the log`);
    if (plan.header.identity.audit) return;
    // After a wrong answer, the result rests on the comparison with the absolute truth, and on no step's grade.
    const restsOnEnding =
      !logged.steps.some(({ stopped }) => stopped) &&
      (plan.chain.definition.expect || logged.steps.some(({ attempts }) => attempts.at(-1)?.outcome !== "success"));
    try {
      await trial(plan, new PerfectAgent(plan.steps, document), {
        ...{ epoch: logged.epoch, logged, stale },
        onReworded: (step) => changes?.noteReworded(step),
        async onLogged(done, { outlook }) {
          const { index, step, answer } = done;
          changes?.noteStep(done);
          if (index < plan.steps.length - 1 || !restsOnEnding) return;
          const perfect = await PerfectAgent.of(plan.steps, document);
          const hasMoved = !sameJson(perfect.final?.answer, log.documents.get(document.id)?.expected);
          if (hasMoved && plan.chain.definition.expect) throw stale(`the right answer to document ${name} has changed`);
          // Where a perfect agent's answer has moved, only a tool's result can have done it, and the log holds the old one.
          if (hasMoved || step.isJudged()) return;
          if (((await perfect.differencesAtEnd(answer)).length === 0) !== (outlook?.length === 0)) {
            throw stale(`the last answer on document ${name} is now graded differently`);
          }
        },
      }).next();
    } catch (error) {
      throw faultOn(document, error);
    }
  };
}
