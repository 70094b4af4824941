import type { Ask, Call } from "../../answer/answerer.js";
import { briefsHash, isByCode, type ReadyStage } from "../../answer/stage.js";
import { asJson, sameJson } from "../../base/json.js";
import { sum } from "../../base/lists.js";
import { randomFor } from "../../base/random.js";
import { LARGEST_SEED, tagOf } from "../../run/model-call.js";
import { CHAIN_ERROR, type Ending, type Place, type Program, type Route } from "../../run/program.js";
import type { Step } from "../../step/step.js";
import { abandonmentIn } from "../../step/time-limit.js";
import { ChainError } from "../../step/user-code.js";
import type { TaughtSetup } from "../../teach/taught-setup.js";
import { execute } from "./execute.js";

/** A chain as a program. */
export function chainProgram(name: string, taught: TaughtSetup<ReadyStage>): Program {
  const { setup, choices, lessons, stages } = taught;
  const asking = stages.filter((stage) => !isByCode(stage));
  return {
    name,
    setup,
    choices,
    lessons,
    stages,
    promptsHash: briefsHash(stages),
    runsInWaves: true,
    progress: { unit: "steps", perDocument: sum(asking, ({ steps }) => steps.length) },
    run: (text, ask) => runChain(stages, text, ask),
    route: routeChainCall,
    warmUp: (signal) => warmUp(asking, signal),
    mayHaveActed: (answers) =>
      stages.some(({ steps }) => steps.some((step) => step.tools.length > 0 && step.name in answers)),
    findChangedStep: (text, answers) => findChangedStep(stages, text, answers),
    close() {},
  };
}

/** The mitigation is not part of a call's seed, so two runs make the same calls until their answers differ. */
export function routeChainCall(call: Call, place: Place, runSeed: number): Route {
  const { stage, role, n, prompt } = call;
  const { connection, sampling } = stage[role];
  const tag = tagOf(call, place);
  const seed = randomFor(runSeed, place.document, place.epoch, tag.step, role, n).int(0, LARGEST_SEED);
  return {
    connection,
    // llama.cpp's server refuses probabilities beside tools.
    request: Object.assign(
      {},
      prompt,
      { sampling, seed, tag },
      role === "worker" && !prompt.tools && { logprobs: true as const },
    ),
    hasDefaultLimit: stage.choice.maxTokens === undefined,
  };
}

async function runChain(stages: readonly ReadyStage[], text: string, ask: Ask): Promise<Ending> {
  const ending: Ending = { answer: null, steps: {} };
  try {
    await execute(stages, text, ask, {
      onStep({ step: { name }, stop, output }) {
        if (stop) ending.stop = { step: name, reason: stop.reason, message: stop.message };
        else ending.answer = ending.steps[name] = asJson(output);
      },
    });
  } catch (error) {
    if (!(error instanceof ChainError) || abandonmentIn(error)) throw error;
    const step = stages.flatMap(({ steps }) => steps)[Object.keys(ending.steps).length]?.name ?? "";
    ending.stop = { step, reason: CHAIN_ERROR, message: error.fault };
    // Odd documents may come in a long row, so only an error on all of them shows that the chain is at fault.
    ending.suspicion = { limit: Infinity, error: () => error };
  }
  return ending;
}

/** The model that is needed first is loaded last, so that it stays in the server's memory. */
async function warmUp(stages: readonly ReadyStage[], signal: AbortSignal): Promise<void> {
  const uses = stages.flatMap(({ worker, verifier }) => [worker, verifier]);
  const firsts = uses.filter(
    (use, index) => uses.findIndex(({ connection }) => connection === use.connection) === index,
  );
  for (const { connection, sampling } of firsts.toReversed()) await connection.warmUp(sampling, signal);
}

/** A hash of the source misses data that code reads from a file, such as a rate, so the steps done by code are run again. */
async function findChangedStep(
  stages: readonly ReadyStage[],
  text: string,
  recorded: Ending["steps"],
): Promise<string | undefined> {
  const answers: Record<string, unknown> = {};
  for (const stage of stages.slice(0, stages.findLastIndex(isByCode) + 1)) {
    for (const step of stage.steps) {
      const then = recorded[step.name];
      if (then === undefined) return undefined;
      if (isByCode(stage) && step.tools.length === 0) {
        answers[step.name] = await computeAgain(step, text, answers);
        if (!sameJson(asJson(answers[step.name]), then)) return step.name;
      } else if (step.tools.length > 0) {
        answers[step.name] = then;
      } else {
        // Where a schema transforms its reply, the recorded JSON cannot be turned back into what later steps were given.
        const { success, data } = step.parse(then);
        if (!success || !sameJson(data, then)) return undefined;
        answers[step.name] = data;
      }
    }
  }
  return undefined;
}

async function computeAgain(step: Step, text: string, answers: Record<string, unknown>): Promise<unknown> {
  try {
    return step.compute?.(await step.input(text, answers));
  } catch (error) {
    if (error instanceof ChainError) return undefined;
    throw error;
  }
}
