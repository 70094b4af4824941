import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { Connections } from "../../answer/connection.js";
import { type NamedSetup, refuseOtherProgram } from "../../answer/setup/setup.js";
import { mostCalls } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { fingerprint, sha256 } from "../../base/json.js";
import { DEFAULT_TIMEOUT, LIMITS } from "../../base/limits.js";
import { inTurn } from "../../base/lists.js";
import type { Document } from "../../documents/document.js";
import { numbersOf } from "../../documents/source.js";
import { agentEnvironment } from "../../endpoint/environment.js";
import { commandLauncher, hostLauncher } from "../../endpoint/processes.js";
import type { Launcher } from "../../endpoint/run-agent.js";
import type { Endpoint } from "../../endpoint/server.js";
import { Oracle } from "../../mock/oracle.js";
import { runDocuments } from "../../run/documents.js";
import { headerOf } from "../../run/header.js";
import type { ConnectedPlan, DraftPlan, RunInputs, Subject } from "../../run/plan.js";
import type { RunSettings } from "../../run/settings.js";
import { jsonSchemaOf } from "../../step/json-schema.js";
import type { TimeLimit } from "../../step/time-limit.js";
import { refuseTaught } from "../../teach/holdout.js";
import { teach } from "../../teach/taught-setup.js";
import { flagsFor, type Origin, sourceHash } from "../source-hash.js";
import { callStepsOf } from "./call-steps.js";
import { OTHER } from "./call-task.js";
import { connectStage, givenSampling } from "./connect.js";
import type { Agent } from "./define-agent.js";
import { checkAgent } from "./grade/check.js";
import { AgentGrader } from "./grade/grader.js";
import { resultGrader } from "./grade/result.js";
import { expectedOf } from "./grade/tries.js";
import { type AgentProgram, agentProgram } from "./program.js";

/** An agent, with the file that it came from and the way to run that file in a process of its own. */
export interface AgentOrigin extends Origin {
  host?: URL;
}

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
    sourceHash: () =>
      sourceHash(definition, origin, command.map((word) => resolve(folderOf(origin), word)).filter(isSourceFile)),
  };
}

interface LoadedAgent {
  agent: Agent;
  origin: AgentOrigin;
  /** The mock gives an unlabelled call a placeholder, as `check` needs. */
  usesPlaceholders?: boolean;
}

const folderOf = ({ path }: Origin): string => (path === undefined ? process.cwd() : dirname(resolve(path)));

/** A command may also name a file that it writes to, which must not count as a change of the agent. */
const isSourceFile = (path: string): boolean => /\.(py|[cm]?[jt]s|sh|rb|php|pl|lua|r)$/i.test(path);

async function teachAgent({ agent, origin }: LoadedAgent, setup: NamedSetup, timeLimit: TimeLimit) {
  const { name, run, command = [], keys, limits: given = {} } = agent.definition;
  refuseOtherProgram(setup, name);
  refuseChainKeys(setup);
  const steps = callStepsOf(agent, setup, timeLimit);
  const visible = steps.map((step) => step.visible);
  const taught = await teach(setup, visible, async ([stage]) => {
    throw new SetupError(
      `example needs a worked example at ${stage?.steps[0].name}. Write it in a set-up, under that step's example.`,
    );
  });
  const limits = {
    calls: given.calls ?? LIMITS.agentCalls,
    seconds: given.seconds ?? timeLimit.seconds ?? DEFAULT_TIMEOUT,
  };
  const launch = ({ closedAddress }: Endpoint): Launcher => {
    const { host, path, param = [] } = origin;
    if (!run) return commandLauncher(command, folderOf(origin), keys);
    return host && path
      ? hostLauncher(host, [resolve(path), ...param], agentEnvironment(closedAddress, keys))
      : { ready: async () => run, close() {} };
  };
  const connect = async (connections: Connections): Promise<AgentProgram> =>
    agentProgram({
      ...taught,
      stages: await inTurn(taught.stages, (stage) => connectStage(stage, setup, connections)),
      name,
      promptsHash: definitionHash(agent, origin),
      limits,
      matchers: steps.slice(0, Object.keys(agent.definition.steps ?? {}).length).map(({ matches }) => matches),
      isCommand: !run,
      connections,
      launch,
    });
  return { taught, steps, visible, limits, connect };
}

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
      prompts: program.promptsHash,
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

function refuseChainKeys(setup: NamedSetup): void {
  for (const { instructions, tools } of [setup, ...Object.values(setup.steps ?? {})]) {
    const key = instructions === undefined ? tools === "text" && "tools" : "instructions";
    if (key) throw new SetupError(`${key} shapes a chain's prompts, and an agent writes its own. Leave it out.`);
  }
}

/** Gives each version of an agent's definition a log of its own. What the agent does shows only when it runs. */
function definitionHash(
  { definition: { run, command, expect, compare, steps }, columns }: Agent,
  { path, param = [] }: Origin,
): string {
  const file = path ? fingerprint([[readFileSync(path, "utf8").replaceAll("\r", "")], param]) : columns;
  const source = JSON.stringify([file, run, command, expect, compare, steps], (_key, part) => {
    if (part instanceof z.ZodType) return jsonSchemaOf(part);
    return typeof part === "function" || part instanceof RegExp ? String(part) : part;
  });
  return sha256(source).slice(0, 16);
}
