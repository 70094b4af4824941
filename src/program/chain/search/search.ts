// Chooses each step's option in turn. A step gets its input from the winners of the steps before it.

import pLimit from "p-limit";
import { Connections } from "../../../answer/connection.js";
import { cutToAnswers } from "../../../answer/cut-example.js";
import type { Example } from "../../../answer/mitigation.js";
import type { Setup, StepKeys } from "../../../answer/setup/setup.js";
import { briefsHash, divides, type ReadyStage } from "../../../answer/stage.js";
import { LIMITS } from "../../../base/limits.js";
import { inTurn, present } from "../../../base/lists.js";
import { withoutUndefined } from "../../../base/settings.js";
import { combined } from "../../../base/signals.js";
import type { Entrant, OnTry, StepRace } from "../../../search/contest.js";
import { entrant, isLost, raceOf, winnerOf } from "../../../search/contest.js";
import { keysFor, kindsIn } from "../../../search/mixes.js";
import { penaltyOf } from "../../../search/race.js";
import type { FoundSetup, SearchContext } from "../../../search/searcher.js";
import { withAnswer } from "../../../step/step.js";
import { covering } from "../../../teach/examples.js";
import { samplingFor } from "../../../teach/sizing.js";
import { assemble } from "../assemble.js";
import { connectChain } from "../connect.js";
import { examplesAt } from "../examples.js";
import { chainMock } from "../grade/answer-keys.js";
import { isAllLabelled, PerfectAgent } from "../grade/perfect-agent.js";
import type { StepTry } from "./option-tester.js";
import { OptionTester, type SearchDocument } from "./option-tester.js";
import type { ChainPlan } from "./plan.js";
import { asPool, asSetupExamples, stageUnder } from "./plan.js";

interface Search {
  plan: ChainPlan;
  /** The option with the real pool, where it needs one. */
  withPool(index: number, keys: StepKeys): Promise<StepKeys>;
  tester: OptionTester;
  stagesWith(index: number, keys: StepKeys): Promise<readonly ReadyStage[]>;
  onTry: OnTry;
}

/** A model that is listed later costs more than any number of tokens of an earlier one. */
const LARGER_MODEL = 1e12;
const MOST_MISTAKES_SHOWN = 3;

export async function searchChain(
  plan: ChainPlan,
  { access, infos, trials, onTry, ...context }: SearchContext,
): Promise<FoundSetup> {
  const { chain, settings, split, sizes } = plan;
  const maxContext = Math.min(...infos.map((info) => info?.maxContext ?? Infinity));
  // All options get the same sizes, so that the server loads a model once, and equal calls are shared.
  const { maxTokens, context: window } = samplingFor(settings, sizes, { ...sizes, whole: 0 }, maxContext).sampling;
  const { source, ...top } = withoutUndefined({ ...plan.top, maxTokens, context: window });
  const mock = context.mock && (await chainMock(context.mock, plan.steps, plan.tuners));
  const connections = new Connections({ ...access, standIn: mock });
  let pooled: Promise<PerfectAgent[]> | undefined;
  const pools = new Map<number, Example[]>();
  const withPool: Search["withPool"] = async (index, keys) => {
    // The rule for review asks how like the pool a document is, whatever the first step gets.
    const isReviewed =
      settings.maxError !== undefined &&
      index === 0 &&
      keys.mitigation !== "code" &&
      plan.options[0]?.some(({ pool }) => pool);
    if (!keys.pool && !isReviewed) return keys;
    pooled ??= inTurn(context.pool(), (document) => PerfectAgent.of(plan.steps, document));
    const teachers = await pooled;
    if (!pools.has(index)) pools.set(index, asPool(examplesAt(stageUnder(plan, index, {}), teachers)));
    return { ...keys, pool: pools.get(index) };
  };
  const { races, tuned } = await searchSteps({
    plan,
    withPool,
    tester: new OptionTester(trials, mock, settings),
    stagesWith: async (index, keys) =>
      (await connectChain(await plan.assemblyWith({ ...top, source }, index, await withPool(index, keys)), connections))
        .program.stages,
    onTry,
  });
  const withoutTopModel = ({ model, ...keys }: StepKeys): StepKeys =>
    model === top.model || model === undefined ? keys : { model, ...keys };
  const setup: Setup = {
    ...top,
    fields: chain.fields,
    steps: Object.fromEntries(
      await inTurn(races.entries(), async ([index, { name, winner }]) => [
        name,
        withoutTopModel(await withPool(index, winner.keys)),
      ]),
    ),
  };
  const bare = withoutUndefined({ model: top.model, temperature: top.temperature, think: top.think });
  const { stages } = await assemble(chain, setup, split.traps, {});
  return { setup, bare, promptsHash: briefsHash(stages), races, tuned };
}

async function searchSteps(search: Search): Promise<Pick<FoundSetup, "races" | "tuned">> {
  const { plan } = search;
  let documents: (SearchDocument & { sofar: StepTry[] })[] = plan.tuners.map((perfect) => ({
    perfect,
    answers: {},
    sofar: [],
  }));
  const races: StepRace[] = [];
  for (const [index, { visible: step, expect }] of plan.steps.entries()) {
    const { tries, result } = await raceStep(search, index, documents);
    races.push(result);
    const next = await inTurn(
      documents.entries(),
      async ([at, { perfect, answers, sofar }]): Promise<typeof documents> => {
        const tried = present(tries.get(at), "try");
        const { done } = tried;
        // Where the winner lost the document, the next step gets the right answer instead, if one is known.
        const standsIn = isLost(tried) && expect && (isAllLabelled(plan.steps) || !done);
        const output = standsIn
          ? await perfect.outputOf(step, (await perfect.turn(index, answers)).expected.answer)
          : done?.output;
        return output === undefined
          ? []
          : [{ perfect, answers: withAnswer(answers, step, output), sofar: [...sofar, tried] }];
      },
    );
    documents = next.flat();
  }
  const tuned = documents
    .filter(({ sofar }) => sofar.every(({ done }) => done))
    .map(({ sofar }) => ({
      isRight: !sofar.some(isLost),
      signals: combined(sofar.map(({ done }) => done?.answered.signals)),
    }));
  return { races, tuned };
}

async function raceStep(search: Search, index: number, documents: readonly SearchDocument[]) {
  const { plan, tester, stagesWith, onTry } = search;
  const { name } = present(plan.steps[index], "step").visible;
  const contest = { name, documents: documents.length, slots: plan.settings.concurrency, onTry };
  const enter = async (keys: StepKeys): Promise<Entrant<StepTry>> => {
    let stages: Promise<readonly ReadyStage[]> | undefined;
    const attempt: Entrant<StepTry>["attempt"] = async (document, signal) => {
      stages ??= stagesWith(index, keys);
      return tester.try(await stages, index, present(documents[document], "document"), signal);
    };
    return {
      ...entrant(keys, attempt),
      price: Math.max(0, plan.models.indexOf(keys.model)) * LARGER_MODEL + (await plan.priceOf(index, keys)),
    };
  };
  const field = await inTurn(present(plan.options[index], "step"), enter);
  let winner = await winnerOf(field, contest);
  const mended =
    penaltyOf(winner.penalties) > 0 &&
    (await withOwnMistakes(search, index, winner.keys, await stagesWith(index, winner.keys)));
  if (mended) {
    field.push({ ...(await enter(mended)), isMended: true });
    winner = await winnerOf(field, contest);
  }
  return { result: raceOf(field, winner, contest), tries: winner.tries };
}

/** Adds examples from the teaching documents that the option gets wrong. The tuning documents never supply any. */
async function withOwnMistakes(
  { plan, tester, onTry }: Search,
  index: number,
  keys: StepKeys,
  stages: readonly ReadyStage[],
): Promise<StepKeys | undefined> {
  const { mitigation } = keysFor(kindsIn(`example,${keys.mitigation}`.replace(",none", "")), plan.settings);
  const stage = stageUnder(plan, index, { ...keys, mitigation });
  const canShow = plan.options[index]?.some(
    (other) => other.examples && divides(stageUnder(plan, index, other)) === divides(stage),
  );
  const teachers = canShow ? plan.teachers : [];
  let tried = 0;
  const mistakesOn = async (perfect: PerfectAgent): Promise<Example[]> => {
    const { answers } = present(perfect.turns[index], "label");
    const { outcome, done } = await tester.try(stages, index, { perfect, answers });
    onTry(`${stage.steps[0].name}, choosing examples`, ++tried, teachers.length);
    if (outcome === "kept") return [];
    const { split } = stage.steps[0];
    const given = divides(stage) && done ? split?.partsOf(done.step.write(done.answer), done.input) : undefined;
    return examplesAt(stage, [perfect]).filter(
      ({ answer }, piece) => !given || !split?.step.agree(given[piece], answer),
    );
  };
  const limit = pLimit(plan.settings.concurrency);
  const wrong = (await limit.map(teachers, mistakesOn).finally(limit.clearQueue)).flat();
  if (wrong.length === 0) return undefined;
  const own = covering(wrong, stage, MOST_MISTAKES_SHOWN);
  const earlier = [keys.example ?? []].flat().filter(({ data }) => own.every((one) => cutToAnswers(one).data !== data));
  const examples = [...own, ...earlier].slice(0, LIMITS.examples + Number(divides(stage)));
  return {
    ...keys,
    mitigation,
    examples: Math.min(LIMITS.examples, examples.length),
    example: asSetupExamples(examples),
  };
}
