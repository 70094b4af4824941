// A user's agent as a program. It runs behind the endpoint, which turns each of its requests into a task.

import { type Ask, byModel, lastAttempt } from "../../answer/answerer.js";
import type { Connections } from "../../answer/connection.js";
import type { ReadyStage } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { asJson } from "../../base/json.js";
import { present } from "../../base/lists.js";
import { redactData } from "../../base/secrets.js";
import { clip, oneLine, plural } from "../../base/words.js";
import { type AgentEnding, type AgentLimits, type Launcher, runAgent } from "../../endpoint/run-agent.js";
import { type Endpoint, type Refusal, startEndpoint } from "../../endpoint/server.js";
import type { AgentReply } from "../../endpoint/wire.js";
import { InfraError, type MeasuredReply, type Relayed } from "../../models/model.js";
import type { Suspicion } from "../../run/probation.js";
import { connectionsOf, type Ending, type Program } from "../../run/program.js";
import type { Problem } from "../../step/step.js";
import type { TaughtSetup } from "../../teach/taught-setup.js";
import { type AgentCall, agentCallOf, callTask, OTHER } from "./call-task.js";
import { routeAgentCall } from "./connect.js";
import { printedAnswer } from "./printed-answer.js";

export interface AgentParts extends TaughtSetup<ReadyStage> {
  name: string;
  promptsHash: string;
  limits: AgentLimits;
  /** For each stage, whether a call belongs to it. The last takes any call. */
  matchers: readonly ((call: AgentCall) => boolean)[];
  isCommand: boolean;
  connections: Connections;
  launch(): Launcher;
}

/** An agent may need no model for some documents. After this many answers or crashes with no call, it is taken to be broken. */
const MOST_WITHOUT_CALL = { answers: 8, stops: 3 };

export interface AgentProgram extends Program {
  /** As `run`, with the answer just as the agent gave it. */
  runAsIs(text: string, ask: Ask, signal: AbortSignal): Promise<AgentEnding>;
}

export function agentProgram(parts: AgentParts): AgentProgram {
  const { name, promptsHash, setup, choices, lessons, stages, limits, matchers, connections } = parts;
  let host: Promise<{ endpoint: Endpoint; launcher: Launcher }> | undefined;

  const runAsIs: AgentProgram["runAsIs"] = async (text, ask, signal) => {
    host ??= startEndpoint().then((endpoint) => ({ endpoint, launcher: parts.launch() }));
    const { endpoint, launcher } = await host;
    return runAgent(endpoint, launcher, text, {
      limits,
      signal,
      relay: (path, body) => relay(parts, path, body, signal),
      async chat(request, key) {
        const call = agentCallOf(request.prompt);
        const stage = present(stages[matchers.findIndex((matches) => matches(call))], "step");
        const answered = await ask(stage, callTask(stage.steps[0], text, request, key));
        return forAgent(lastAttempt(byModel(answered)).sample.reply, key);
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
    runsInWaves: false,
    progress: { unit: "documents", perDocument: 1 },
    run,
    runAsIs,
    route: (call, place, seed) => routeAgentCall(connections, call, place, seed),
    // The agent chooses the context, and a model that was loaded with another would have to be loaded again.
    async warmUp() {},
    mayHaveActed: () => true,
    async close() {
      const open = await host;
      host = undefined;
      open?.launcher.close();
      open?.endpoint.close();
    },
  };
}

export function madeNoCall(stop: Problem | undefined): Suspicion {
  const fix = stop
    ? `It stopped before its first call:\n  ${stop.message}`
    : "Point its client at the baseURL that run() is given, or for a command at OPENAI_BASE_URL or OLLAMA_HOST. If it needs no model for these, have it start on others.";
  return {
    limit: stop ? MOST_WITHOUT_CALL.stops : MOST_WITHOUT_CALL.answers,
    error: (documents) =>
      new SetupError(`The agent made no call to chaingrade's endpoint on ${plural(documents, "document")}. ${fix}`),
  };
}

/** The reply as the model server would have sent it. Its ids follow from the request, so later requests repeat too. */
function forAgent(reply: MeasuredReply, key: string): AgentReply | Refusal {
  const { text, thinking, toolCalls = [], stop, detail, promptTokens, outputTokens } = reply;
  if (detail !== undefined && stop !== "loop") return { status: stop === "context" ? 400 : 500, message: detail };
  const id = key.replace(".", "");
  return {
    id,
    text,
    thinking,
    promptTokens,
    outputTokens,
    toolCalls: toolCalls.map(({ name, arguments: given = {} }, index) => ({
      id: `call_${id}_${index}`,
      name,
      arguments: given,
    })),
    isCutOff: ["length", "context", "loop", "oversized"].includes(stop),
  };
}

/** Passes a request for embeddings or a list of models on to the server. */
async function relay(
  { stages, connections }: AgentParts,
  path: string,
  body: string | undefined,
  signal: AbortSignal,
): Promise<Relayed> {
  // If the agent chooses its own models, any name will do to get at the server, since nothing checks it here.
  const server =
    connectionsOf({ stages }).find((one) => one.relay) ?? (await connections.access.models("any", "worker"));
  if (!server?.relay) {
    throw new SetupError(
      `The agent asked for ${path}, and this run has no server to pass that on to. Run it with --model.`,
    );
  }
  const relayed = await server.relay(path, body, signal);
  if (relayed.status < 400) return relayed;
  const words = `HTTP ${relayed.status} for ${path}: ${clip(oneLine(relayed.body), 200)}`;
  if (relayed.status >= 500 || relayed.status === 429) throw new InfraError("relay", words);
  throw new SetupError(`The server refused a request of the agent (${words}). Check the model that it names there.`);
}
