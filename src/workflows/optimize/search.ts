// Chooses each step's option in turn. A step gets its input from the winners of the steps before it.

import pLimit from "p-limit";
import type { Example } from "../../answer/mitigation.js";
import type { StepKeys } from "../../answer/setup/setup.js";
import { divides, type ReadyStage } from "../../answer/stage.js";
import { LIMITS } from "../../base/limits.js";
import { count, inTurn, present, sum } from "../../base/lists.js";
import { examplesAt } from "../../program/chain/examples.js";
import { isAllLabelled, type PerfectAgent } from "../../program/chain/grade/perfect-agent.js";
import { withAnswer } from "../../step/step.js";
import { covering } from "../../teach/examples.js";
import type { OptionTester, SearchDocument, TryResult } from "./option-tester.js";
import { asSetupExamples, type SearchPlan, stageUnder } from "./plan.js";
import { type Penalties, penaltyOf, type RaceRules, race } from "./race.js";

type TryOutcome = "kept" | "slipped" | "wrong" | "stopped";

interface OptionRecord {
  keys: StepKeys;
  tried: number;
  losses: number;
  /** What became of each document that it was given, by the document's index. */
  endings: Map<number, TryOutcome>;
  calls: number;
  seconds: number;
  /** It is the first winner again, with added examples of what that got wrong. */
  isMended?: boolean;
}

export interface StepRace {
  name: string;
  documents: number;
  entrants: OptionRecord[];
  winner: OptionRecord;
}

export interface Search {
  plan: SearchPlan;
  tester: OptionTester;
  stagesWith(index: number, keys: StepKeys): Promise<readonly ReadyStage[]>;
  onTry?(what: string, tried: number, documents: number): void;
}

const MOST_MISTAKES_SHOWN = 3;

export async function searchSteps(search: Search): Promise<StepRace[]> {
  const { plan } = search;
  let documents: SearchDocument[] = plan.tuners.map((perfect) => ({ perfect, answers: {} }));
  const races: StepRace[] = [];
  for (const [index, { visible: step, expect }] of plan.steps.entries()) {
    const { tries, ...result } = await raceStep(search, index, documents);
    races.push({ name: step.name, documents: documents.length, ...result });
    const next = await inTurn(documents.entries(), async ([at, { perfect, answers }]): Promise<SearchDocument[]> => {
      const { isLost, done } = present(tries.get(at), "try");
      // Where the winner lost the document, the next step gets the right answer instead, if one is known.
      const standsIn = isLost && expect && (isAllLabelled(plan.steps) || !done);
      const output = standsIn
        ? await perfect.outputOf(step, (await perfect.turn(index, answers)).expected.answer)
        : done?.output;
      return output === undefined ? [] : [{ perfect, answers: withAnswer(answers, step, output) }];
    });
    documents = next.flat();
  }
  return races;
}

const endingOf = ({ isLost, hasSlipped, done }: TryResult): TryOutcome =>
  isLost ? (done ? "wrong" : "stopped") : hasSlipped ? "slipped" : "kept";

async function raceStep(search: Search, index: number, documents: readonly SearchDocument[]) {
  const { plan, tester, stagesWith, onTry } = search;
  const name = present(plan.steps[index], "step").visible.name;
  const enter = (keys: StepKeys) => ({
    keys,
    penalties: new Map() as Penalties,
    tries: new Map<number, TryResult>(),
    stages: undefined as Promise<readonly ReadyStage[]> | undefined,
    isMended: false,
  });
  const field = present(plan.options[index], "step").map(enter);
  const penalty: RaceRules["penalty"] = async (option, document, signal) => {
    const entrant = present(field[option], "option");
    entrant.stages ??= stagesWith(index, entrant.keys);
    const result = await tester.try(await entrant.stages, index, present(documents[document], "document"), signal);
    entrant.tries.set(document, result);
    onTry?.(`${name}, option ${option + 1}`, entrant.tries.size, documents.length);
    // One loss outweighs a slip on every document.
    return result.isLost ? documents.length + 1 : Number(result.hasSlipped ?? false);
  };
  const rules: RaceRules = {
    documents: documents.length,
    slots: plan.settings.concurrency,
    penalty,
    // Trying another model early could make the server unload the leader's.
    mayTryEarly: (option, leader) => field[option]?.keys.model === field[leader]?.keys.model,
  };
  const penaltiesSoFar = (): Penalties[] => field.map(({ penalties }) => penalties);

  let winner = await race(penaltiesSoFar(), rules);
  const first = present(field[winner], "option");
  const mended =
    penaltyOf(first.penalties) > 0 &&
    first.stages &&
    (await withOwnMistakes(search, index, first.keys, await first.stages));
  if (mended) {
    field.push({ ...enter(mended), isMended: true });
    winner = await race(penaltiesSoFar(), rules);
  }
  const entrants = field.map(({ keys, penalties, tries, isMended }): OptionRecord => {
    // A try that was made early counts only if its turn came.
    const counted = [...penalties.keys()].map((document) => ({ document, ...present(tries.get(document), "try") }));
    return {
      keys,
      tried: counted.length,
      losses: count(counted, ({ isLost }) => isLost),
      isMended,
      endings: new Map(counted.map((result) => [result.document, endingOf(result)])),
      calls: sum(counted, ({ calls }) => calls),
      seconds: sum(counted, ({ seconds }) => seconds),
    };
  });
  return { entrants, winner: present(entrants[winner], "option"), tries: present(field[winner], "option").tries };
}

/** Adds examples from the teaching documents that the option gets wrong. The tuning documents never supply any. */
async function withOwnMistakes(
  { plan, tester, onTry }: Search,
  index: number,
  keys: StepKeys,
  stages: readonly ReadyStage[],
): Promise<StepKeys | undefined> {
  const mitigation = [...new Set(["example", ...(keys.mitigation ?? "none").split(",")])]
    .filter((name) => name !== "none")
    .join(",");
  const stage = stageUnder(plan, index, { ...keys, mitigation });
  const canShow = plan.options[index]?.some(
    (other) => other.examples && divides(stageUnder(plan, index, other)) === divides(stage),
  );
  const teachers = canShow ? plan.teachers : [];
  let tried = 0;
  const mistakesOn = async (perfect: PerfectAgent): Promise<Example[]> => {
    const { answers } = present(perfect.turns[index], "label");
    const { isLost, hasSlipped, done } = await tester.try(stages, index, { perfect, answers });
    onTry?.(`${stage.steps[0].name}, choosing examples`, ++tried, teachers.length);
    if (!isLost && !hasSlipped) return [];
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
  const earlier = [keys.example ?? []].flat().filter(({ data }) => own.every((one) => one.data !== data));
  const examples = [...own, ...earlier].slice(0, LIMITS.examples + Number(divides(stage)));
  return {
    ...keys,
    mitigation,
    examples: Math.min(LIMITS.examples, examples.length),
    example: asSetupExamples(examples),
  };
}
