// A user's agent as a program. It runs behind the endpoint, which turns each of its requests into a task.

import { type Ask, byModel, lastAttempt } from "../../answer/answerer.js";
import type { ModelOpener } from "../../answer/connection.js";
import type { ReadyStage } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { asJson } from "../../base/json.js";
import { redactData } from "../../base/secrets.js";
import { clip, oneLine, plural } from "../../base/words.js";
import type { AgentLimits } from "../../endpoint/agent-context.js";
import type { AgentHost } from "../../endpoint/agent-host.js";
import type { AgentEnding } from "../../endpoint/run-agent.js";
import { InfraError, type Relayed } from "../../models/model.js";
import type { Suspicion } from "../../run/probation.js";
import type { Ending, Program } from "../../run/program.js";
import type { Problem } from "../../step/step.js";
import type { TaughtSetup } from "../../teach/taught-setup.js";
import { type AgentCall, callTask, OTHER } from "./call-task.js";
import { routeAgentCall } from "./connect.js";
import { printedAnswer } from "./printed-answer.js";
import { forAgent, relaySideCall } from "./replies.js";
import { StepFinder } from "./step-finder.js";

export interface AgentParts extends TaughtSetup<ReadyStage> {
  name: string;
  promptsHash: string;
  limits: AgentLimits;
  /** For each of the definition's own steps, whether a call belongs to it. */
  matchers: readonly ((call: AgentCall) => boolean)[];
  isCommand: boolean;
  connections: ModelOpener;
  host: AgentHost;
}

/** An agent may need no model for some documents. After this many answers or crashes with no call, it is taken to be broken. */
const MOST_WITHOUT_CALL = { answers: 8, stops: 3 };

export interface AgentProgram extends Program {
  finder: StepFinder;
  /** As `run`, with the answer just as the agent gave it. */
  runAsIs(text: string, ask: Ask, signal: AbortSignal): Promise<AgentEnding>;
}

export function agentProgram(parts: AgentParts): AgentProgram {
  const { name, promptsHash, setup, choices, lessons, stages, limits, matchers, connections, host } = parts;
  const finder = new StepFinder(stages, matchers);

  const runAsIs: AgentProgram["runAsIs"] = async (text, ask, signal) => {
    const sources = [text];
    return host.run(text, {
      limits,
      signal,
      relay: (path, body) => relayOrThrow(parts, path, body, signal),
      async chat(request, key, { original, listener }) {
        const stage = finder.stageFor(request.prompt, sources);
        const answered = await ask(stage, callTask(stage.steps[0], text, { key, original, listener, ...request }));
        const { reply } = lastAttempt(byModel(answered)).sample;
        sources.push(reply.text);
        return forAgent(reply, key);
      },
    });
  };

  async function run(text: string, ask: Ask, signal: AbortSignal): Promise<Ending> {
    const steps: Ending["steps"] = {};
    let lastStep: string | undefined;
    const noting: Ask = async (stage, task) => {
      const answered = await ask(stage, task);
      const { answer, fault } = lastAttempt(byModel(answered)).sample;
      lastStep = stage.steps[0].name;
      if (!fault) steps[lastStep] = asJson(answer);
      return answered;
    };
    const { answer, stop } = await runAsIs(text, noting, signal);
    // An agent that catches an error may print it as its answer, with a secret in it.
    return {
      answer: redactData(
        typeof answer === "string" ? printedAnswer(answer, {}, parts.isCommand) : (asJson(answer) ?? null),
      ),
      stop: stop && { step: lastStep ?? OTHER, ...stop },
      steps,
      suspicion: lastStep === undefined ? madeNoCall(stop) : undefined,
    };
  }

  return {
    name,
    promptsHash,
    setup,
    choices,
    lessons,
    stages,
    finder,
    found: finder.found,
    runsInWaves: false,
    progress: { unit: "documents", perDocument: 1 },
    run,
    runAsIs,
    route: (call, place, seed) => routeAgentCall(connections, call, place, seed),
    // The agent chooses the context, and a model that was loaded with another would have to be loaded again.
    async warmUp() {},
    mayHaveActed: () => true,
    close: host.close,
  };
}

export function madeNoCall(stop: Problem | undefined): Suspicion {
  const fix = stop
    ? `It stopped before its first call:\n  ${stop.message}`
    : "Point its client at the baseURL that run() is given, or for a command at OPENAI_BASE_URL, ANTHROPIC_BASE_URL or OLLAMA_HOST. If it needs no model for these, have it start on others.";
  return {
    limit: stop ? MOST_WITHOUT_CALL.stops : MOST_WITHOUT_CALL.answers,
    error: (documents) =>
      new SetupError(`The agent made no call to chaingrade's endpoint on ${plural(documents, "document")}. ${fix}`),
  };
}

/** A refusal of the server is not the model's doing, so it must not become the result of a document. */
async function relayOrThrow(
  parts: AgentParts,
  path: string,
  body: string | undefined,
  signal: AbortSignal,
): Promise<Relayed> {
  const relayed = await relaySideCall(parts, path, body, signal);
  if (relayed.status < 400) return relayed;
  const words = `HTTP ${relayed.status} for ${path}: ${clip(oneLine(relayed.body), 200)}`;
  if (relayed.status >= 500 || relayed.status === 429) throw new InfraError("relay", words);
  throw new SetupError(`The server refused a request of the agent (${words}). Check the model that it names there.`);
}
