import { resolve } from "node:path";
import type { Connections } from "../../answer/connection.js";
import { mostCalls } from "../../answer/stage.js";
import { fingerprint } from "../../base/json.js";
import { inTurn } from "../../base/lists.js";
import type { Document } from "../../documents/document.js";
import { numbersOf } from "../../documents/source.js";
import { Oracle } from "../../mock/oracle.js";
import { runDocuments } from "../../run/documents.js";
import { headerOf } from "../../run/header.js";
import type { ConnectedPlan, DraftPlan, RunInputs, Subject } from "../../run/plan.js";
import type { RunSettings } from "../../run/settings.js";
import { refuseTaught } from "../../teach/holdout.js";
import { flagsFor, sourceHash } from "../source-hash.js";
import { OTHER } from "./call-task.js";
import { givenSampling } from "./connect.js";
import type { Agent } from "./define-agent.js";
import { checkAgent } from "./grade/check.js";
import { AgentGrader } from "./grade/grader.js";
import { resultGrader } from "./grade/result.js";
import { expectedOf } from "./grade/tries.js";
import type { AgentOrigin, LoadedAgent } from "./teach.js";
import { folderOf, teachAgent } from "./teach.js";

export function agentSubject(agent: Agent, origin: AgentOrigin = {}, usesPlaceholders = false): Subject {
  const { definition, columns } = agent;
  const { command = [], steps = {} } = definition;
  return {
    kind: "agent",
    definition,
    stepNames: [...Object.keys(steps), OTHER],
    flags: columns
      ? [...(columns.length > 0 ? ["--expect", columns.join(",")] : []), "--", ...command]
      : flagsFor("--agent", { ...origin, path: origin.path ?? "FILE" }),
    draft: (inputs, settings) => draftAgent({ agent, origin, usesPlaceholders }, inputs, settings),
    async prepare(setup, connections, timeLimit) {
      const { connect } = await teachAgent({ agent, origin }, setup, timeLimit);
      return { program: await connect(connections), warnings: [] };
    },
    check: (settings, signal) => checkAgent(agent, agentSubject(agent, origin, true), settings, signal),
    // An agent's steps are known only from its calls.
    rightAnswers: async () => ({}),
    withCases: (cases) =>
      agentSubject({ ...agent, definition: { ...definition, generate: undefined, cases } }, origin, usesPlaceholders),
    sourceHash: () =>
      sourceHash(definition, origin, command.map((word) => resolve(folderOf(origin), word)).filter(isSourceFile)),
  };
}

/** A command may also name a file that it writes to, which must not count as a change of the agent. */
const isSourceFile = (path: string): boolean => /\.(py|[cm]?[jt]s|sh|rb|php|pl|lua|r)$/i.test(path);

async function draftAgent(loaded: LoadedAgent, inputs: RunInputs, settings: RunSettings): Promise<DraftPlan> {
  const { agent, usesPlaceholders = false } = loaded;
  const timeLimit = { seconds: settings.timeout, signal: inputs.watchdog?.signal };
  const { taught, steps, visible, limits, connect } = await teachAgent(loaded, inputs.setup, timeLimit);
  const results = resultGrader(agent, timeLimit);
  const expected = (document: Document): Promise<unknown> => expectedOf(results, document);
  const { source, docs, warnings } = await runDocuments(agent, visible, expected, inputs, settings);
  refuseTaught(agent, taught, source, settings.seed, docs);
  // A missing label must show before the first call, and not hours into the run.
  if (source.list) await inTurn(numbersOf(source, docs).map(source.get), expected);
  const definedSteps = Object.keys(agent.definition.steps ?? {}).length;
  const mock = inputs.mock && new Oracle(inputs.mock, visible);

  async function connectRun(connections: Connections): Promise<ConnectedPlan> {
    const program = await connect(connections);
    // A regrade keeps the logged options. A step that is new took its calls from `other`, and those options with them.
    const logged = inputs.earlier?.log.header.identity.agent?.options;
    const options = program.stages.map(({ steps: [{ name }], pinned }) => [
      name,
      logged?.[name] ?? logged?.[OTHER] ?? givenSampling(pinned),
    ]);
    const header = headerOf({
      ...inputs,
      definition: agent.definition,
      program,
      source,
      seed: settings.seed,
      mock,
      // Other columns make another run of the same agent.
      prompts: agent.columns ? fingerprint([program.promptsHash, agent.columns]) : program.promptsHash,
      unlabelled: steps.flatMap((step) => (step.expect ? [] : step.visible.name)),
      withExamples: [],
      ownIdentity: { verifierSampling: undefined, agent: { limits, options: Object.fromEntries(options) } },
    });
    return {
      program,
      header,
      usualSampling: header.identity.sampling,
      warnings,
      graderProbes: {},
      isCheckedByRunning: true,
      createGrader: (plan) =>
        new AgentGrader({ plan, program, steps, definedSteps, results, usesPlaceholders }, connections),
    };
  }
  // At worst, an agent makes all its calls at the step whose mitigations cost the most.
  const most = limits.calls * Math.max(...taught.stages.map((stage) => mostCalls(stage)));
  return { ...taught, source, docs, mock, mostCalls: most, connect: connectRun };
}
