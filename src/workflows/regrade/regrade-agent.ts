import type { RunLog } from "../../analysis/trials/run-log.js";
import { documentSource } from "../../documents/source.js";
import { advanceAgent } from "../../program/agent/advance.js";
import type { Agent } from "../../program/agent/define-agent.js";
import { draftAgent } from "../../program/agent/draft.js";
import { definitionHeader } from "../../program/agent/header.js";
import { KnownCalls } from "../../program/agent/known-calls.js";
import type { AgentPlan } from "../../program/agent/plan.js";
import { Journal } from "../../run/journal.js";
import type { LoggedReplies } from "../../run/logged-replies.js";
import { Watchdog } from "../../run/watchdog.js";
import { type Corrected, settingsAgain, sourceAgain } from "./run-again.js";

/** Runs the agent again, its tools too, with each call answered from the log. */
export async function regradeAgent(
  replies: LoggedReplies,
  out: string,
  agent: Agent,
  corrected: Corrected,
): Promise<RunLog> {
  const { header: old, planned } = replies.log;
  const { mitigation, attempts, votes, steps: each = {} } = old.identity;
  const settings = settingsAgain(replies, corrected);
  const source = await sourceAgain(replies, settings, () => documentSource(agent, settings));
  const steps = Object.keys(agent.definition.steps ?? {}).map((name) => [
    name,
    { ...each[name]?.options, attempts: each[name]?.attempts },
  ]);
  const setup = {
    mitigation,
    attempts: attempts ?? undefined,
    votes: votes ?? undefined,
    steps: Object.fromEntries(steps),
  };
  const draft = await draftAgent(
    { agent, setup, source, models: async () => undefined },
    { ...settings, docs: planned.docs },
  );
  const { identity, ...today } = definitionHeader(draft);
  // A step that is new took its calls from `other`, and with them that step's model and options.
  const renamed = <Value>(byStep: Record<string, Value> | undefined): Record<string, Value> | undefined =>
    byStep &&
    Object.fromEntries(
      today.steps.flatMap((name) => [byStep[name] ?? byStep.other].flatMap((value) => (value ? [[name, value]] : []))),
    );
  const own = { limits: draft.limits, options: renamed(old.identity.agent?.options) ?? {} };
  const plan: AgentPlan = {
    ...{ ...draft, name: "", server: {}, warnings: [], grader: {}, chainFlags: [] },
    models: {
      named: [],
      own: () => Promise.reject(new Error("A regrade calls no model")),
      relay: async () => undefined,
    },
    header: {
      ...old,
      ...today,
      stepModels: renamed(old.stepModels),
      identity: { ...old.identity, ...identity, agent: own, steps: renamed(each) },
    },
  };
  const journal = await Journal.open(plan, out, { earlier: replies, recheck: async () => {} });
  try {
    const earlier = { calls: replies.agentCalls, begun: replies.ids, unscored: replies.unscored };
    await advanceAgent(plan, journal, new KnownCalls(), { docs: planned.docs, watchdog: new Watchdog({}), earlier });
    return journal.log;
  } finally {
    journal.close();
  }
}
