import { resultOfEnding } from "../../../analysis/trials/trial.js";
import { Connections } from "../../../answer/connection.js";
import type { Setup, StepPattern } from "../../../answer/setup/setup.js";
import { learns } from "../../../answer/stage.js";
import { count, present } from "../../../base/lists.js";
import type { Document } from "../../../documents/document.js";
import type { AgentHost } from "../../../endpoint/agent-host.js";
import { isFailure } from "../../../grade/outcome.js";
import { Oracle } from "../../../mock/oracle.js";
import { Probation } from "../../../run/probation.js";
import { fromModel, scratchLog } from "../../../run/replies.js";
import type { TryResult } from "../../../search/contest.js";
import type { SearchContext, SearchInputs } from "../../../search/searcher.js";
import { callStepsOf } from "../call-steps.js";
import type { MadeCall } from "../grade/recovery.js";
import { resultGrader } from "../grade/result.js";
import type { TriedAgent } from "../grade/tries.js";
import { ContextTooSmall, gradedTry } from "../grade/tries.js";
import { madeNoCall } from "../program.js";
import type { LoadedAgent } from "../teach.js";
import { hostFor, teachAgent } from "../teach.js";

// Runs an agent under one set-up on one document, and says how that ended.

export interface AgentResult extends TryResult {
  made: readonly MadeCall[];
  /** How the steps of its calls are known, where no definition says it. */
  patterns: [name: string, when: StepPattern][];
}

const hasFailed = ({ call }: MadeCall): boolean => isFailure(call.attempts.at(-1)?.outcome ?? "success");

export class AgentTester {
  private readonly host: AgentHost;
  private readonly connections: Connections;
  private readonly mock: Oracle | undefined;
  private readonly documents: Map<number, Document>;
  /** Until the agent has called the endpoint, its results may be those of another server's model. */
  private readonly probation = new Probation(false);

  constructor(
    private readonly loaded: LoadedAgent,
    private readonly inputs: SearchInputs,
    private readonly context: SearchContext,
  ) {
    const { split, timeLimit } = inputs;
    this.host = hostFor(loaded);
    this.mock =
      context.mock &&
      new Oracle(
        context.mock,
        callStepsOf(loaded.agent, {}, timeLimit).map(({ visible }) => visible),
      );
    this.connections = new Connections({ ...context.access, standIn: this.mock });
    this.documents = new Map(
      [...split.corrections, ...split.teach, ...split.tune].map((document) => [document.id, document]),
    );
  }

  /** Gives the way to try a set-up, which is connected when it is first tried. */
  under(setup: Setup): (document: Document, signal?: AbortSignal) => Promise<AgentResult> {
    let agent: Promise<TriedAgent> | undefined;
    return async (document, signal) => {
      agent ??= this.connect(setup);
      return this.try(await agent, document, signal);
    };
  }

  /** Throws if the agent has never called the endpoint. */
  requireCalls(): void {
    this.probation.fail();
  }

  close(): Promise<void> {
    return this.host.close();
  }

  private async connect(setup: Setup): Promise<TriedAgent> {
    const {
      loaded,
      inputs: { timeLimit },
    } = this;
    const { steps, connect } = await teachAgent(loaded, { ...setup, source: "optimize" }, timeLimit, this.host);
    return {
      plan: { source: { get: (id) => present(this.documents.get(id), "document") } },
      program: await connect(this.connections),
      steps,
      definedSteps: Object.keys(loaded.agent.definition.steps ?? {}).length,
      results: resultGrader(loaded.agent, timeLimit),
      usesPlaceholders: false,
    };
  }

  private async try(agent: TriedAgent, { id }: Document, over?: AbortSignal): Promise<AgentResult> {
    const { program } = agent;
    const place = { document: id, epoch: 1 };
    const seen: Pick<AgentResult, "made" | "patterns"> = { made: [], patterns: [] };
    const [tried, cost] = await this.context.trials.run(
      ({ send, signal }) =>
        gradedTry(agent, {
          place,
          signal,
          log: scratchLog(),
          fetch: fromModel({ program, place, seed: this.inputs.settings.seed, send }, this.mock),
          onFound: ({ steps: [{ name }], choice: { when } }) => when && seen.patterns.push([name, when]),
          onCalls: (made) => Object.assign(seen, { made }),
        }).catch((error: unknown) => {
          // An option whose examples do not fit the server's context loses, and the search goes on.
          if (
            error instanceof ContextTooSmall &&
            program.stages.some((stage) => learns(stage, "examples") || learns(stage, "pool"))
          )
            return undefined;
          throw error;
        }),
      over,
    );
    if (!tried) return { outcome: "stopped", flaws: 1, ...seen, ...cost };
    this.probation.take(tried.calls.length > 0 ? undefined : madeNoCall(tried.stop), () => {});
    const flaws = count(seen.made, hasFailed);
    const outcome = { passed: flaws > 0 ? "slipped" : "kept", silent: "wrong", visible: "stopped" } as const;
    return { outcome: outcome[resultOfEnding(tried)], flaws, ...seen, ...cost };
  }
}
