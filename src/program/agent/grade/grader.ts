import type { RunLog } from "../../../analysis/trials/run-log.js";
import type { Connections } from "../../../answer/connection.js";
import type { ReadyStage } from "../../../answer/stage.js";
import { present } from "../../../base/lists.js";
import { trialKey } from "../../../log/log-state.js";
import type { Journal } from "../../../run/journal.js";
import type { Grader, RecheckContext, RunEach, TryContext } from "../../../run/plan.js";
import { Probation } from "../../../run/probation.js";
import { weightsChange } from "../../../run/weights.js";
import { madeNoCall } from "../program.js";
import { blameFor, blameWithoutReplays } from "./blame.js";
import { AgentRecheck } from "./recheck.js";
import type { AgentTry } from "./tries.js";
import { expectedOf, gradedTry, type MeasuredAgent } from "./tries.js";

/** Grades each call of an agent and its answer, and then finds the blame for each document that failed. */
export class AgentGrader implements Grader {
  private readonly probation = new Probation(false);

  constructor(
    private readonly agent: MeasuredAgent,
    private readonly connections: Connections,
  ) {}

  async grade(context: TryContext): Promise<void> {
    const { plan, results } = this.agent;
    const { place, log: journal } = context;
    const document = plan.source.get(place.document);
    journal.logDocument(plan.subject, document, await expectedOf(results, document));
    const tried = await gradedTry(this.agent, this.findingSteps(context));
    // Until the agent has called the endpoint, its results may be those of another server's model.
    this.probation.take(hasCalls(journal.log) ? undefined : madeNoCall(tried.stop), () => journal.write(tried));
  }

  /** Replays come last, since an agent may keep state, which a planted reply must not leave for a graded try. */
  async finish(journal: Journal, runEach: RunEach): Promise<void> {
    if (hasCalls(journal.log)) this.probation.release();
    else this.probation.fail();
    if (!this.agent.plan.settings.replay) return;
    for (const { tried } of [...journal.unblamed.values()]) {
      if (tried?.calls.every(({ unlabelled }) => unlabelled)) journal.write(blameWithoutReplays(tried));
    }
    const failed = [...journal.unblamed.values()].map(({ document, epoch }) => ({ document, epoch }));
    await runEach(failed, "replayed for blame", async (context) => {
      const { document, epoch } = context.place;
      const tried = present(journal.unblamed.get(trialKey(document, epoch))?.tried, "try");
      journal.write(await blameFor(this.agent, this.findingSteps(context), tried));
    });
  }

  async findChange(journal: Journal, check: RecheckContext): Promise<string | undefined> {
    this.goOnFrom(journal.log);
    // The agent goes first, since it may have stopped using a model that the server no longer has.
    const change = await new AgentRecheck(this.agent, present(journal.path, "log"), check).findChange();
    if (change) return change;
    for (const logged of journal.ownModels.values()) {
      const connection = await this.connections.open(logged.name, "worker");
      const changed = weightsChange(logged, { name: logged.name, ...connection?.info });
      if (changed) return changed;
    }
    return undefined;
  }

  private goOnFrom({ header, found }: RunLog): void {
    const { finder } = this.agent.program;
    finder.isFinding = header.format >= 3;
    finder.adopt(found);
  }

  /** Logs each step that the program finds, before its first call. */
  private findingSteps(context: TryContext): AgentTry {
    const { log: journal } = context;
    this.goOnFrom(journal.log);
    const onFound = ({ steps: [{ name }], choice: { when = {} } }: ReadyStage): void => {
      if (!journal.log.header.steps.includes(name)) journal.write({ type: "found", step: name, when });
    };
    return { onFound, ...context };
  }
}

const hasCalls = ({ trials, unfinished }: RunLog): boolean =>
  trials.size > 0 || [...unfinished.values()].some(({ calls, infra }) => calls.length > 0 || infra);
