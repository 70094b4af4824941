// Chooses each step's option in turn, on inputs that are frozen from the winners before it.

import pLimit from "p-limit";
import type { Example } from "../../answer/mitigation.js";
import type { StepKeys } from "../../answer/setup/setup.js";
import type { ReadyStage } from "../../answer/stage.js";
import { divides } from "../../answer/stage.js";
import { LIMITS } from "../../base/limits.js";
import { count, inTurn, present, sum } from "../../base/lists.js";
import { examplesAt } from "../../program/chain/examples.js";
import type { PerfectAgent } from "../../program/chain/grade/perfect-agent.js";
import { isAllLabelled } from "../../program/chain/grade/perfect-agent.js";
import { covering } from "../../teach/examples.js";
import type { OptionTester, Runner, Try } from "./option-tester.js";
import { frozen, type SearchPlan, stageUnder } from "./plan.js";
import type { RaceRules } from "./race.js";
import { type Penalties, penaltyOf, race } from "./race.js";

type TryOutcome = "kept" | "slipped" | "wrong" | "stopped";

interface Entrant {
  keys: StepKeys;
  tried: number;
  losses: number;
  /** What became of each document that it was given, by the document's index. */
  endings: Map<number, TryOutcome>;
  calls: number;
  seconds: number;
  /** It shows examples of what the first winner got wrong. */
  isMended?: boolean;
}

export interface StepRace {
  name: string;
  documents: number;
  entrants: Entrant[];
  winner: Entrant;
}

export interface Search {
  plan: SearchPlan;
  tester: OptionTester;
  stagesWith(index: number, keys: StepKeys): Promise<readonly ReadyStage[]>;
  onTry?(what: string, tried: number, documents: number): void;
}

const MOST_MENDING = 3;

export async function searchSteps(search: Search): Promise<StepRace[]> {
  const { plan } = search;
  let runners: Runner[] = plan.tuners.map((perfect) => ({ perfect, answers: {} }));
  const races: StepRace[] = [];
  for (const [index, { visible: step, expect }] of plan.steps.entries()) {
    const { tries, ...result } = await raceStep(search, index, runners);
    races.push({ name: step.name, documents: runners.length, ...result });
    const next = await inTurn(runners.entries(), async ([at, { perfect, answers }]): Promise<Runner[]> => {
      const { isLost, done } = present(tries.get(at), "try");
      // Where the winner lost the document, the conditional truth stands in, if there is one.
      const standsIn = isLost && expect && (isAllLabelled(plan.steps) || !done);
      const output = standsIn
        ? await perfect.outputOf(step, (await perfect.turn(index, answers)).expected.answer)
        : done?.output;
      return output === undefined ? [] : [{ perfect, answers: { ...answers, [step.name]: output } }];
    });
    runners = next.flat();
  }
  return races;
}

const endingOf = ({ isLost, hasSlipped, done }: Try): TryOutcome =>
  isLost ? (done ? "wrong" : "stopped") : hasSlipped ? "slipped" : "kept";

async function raceStep(search: Search, index: number, runners: readonly Runner[]) {
  const { plan, tester, stagesWith, onTry } = search;
  const name = present(plan.steps[index], "step").visible.name;
  const enter = (keys: StepKeys) => ({
    keys,
    penalties: new Map() as Penalties,
    tries: new Map<number, Try>(),
    stages: undefined as Promise<readonly ReadyStage[]> | undefined,
    isMended: false,
  });
  const field = present(plan.options[index], "step").map(enter);
  const penalty: RaceRules["penalty"] = async (option, document, signal) => {
    const entrant = present(field[option], "option");
    entrant.stages ??= stagesWith(index, entrant.keys);
    const result = await tester.try(await entrant.stages, index, present(runners[document], "document"), signal);
    entrant.tries.set(document, result);
    onTry?.(`${name}, option ${option + 1}`, entrant.tries.size, runners.length);
    // One loss outweighs a slip on every document.
    return result.isLost ? runners.length + 1 : Number(result.hasSlipped ?? false);
  };
  const rules: RaceRules = {
    documents: runners.length,
    slots: plan.settings.concurrency,
    penalty,
    // A server may have to put one model away to load another.
    mayTryEarly: (option, leader) => field[option]?.keys.model === field[leader]?.keys.model,
  };
  const runRace = (): Promise<number> =>
    race(
      field.map(({ penalties }) => penalties),
      rules,
    );

  let winner = await runRace();
  const first = present(field[winner], "option");
  const mended =
    penaltyOf(first.penalties) > 0 &&
    first.stages &&
    (await withOwnMistakes(search, index, first.keys, await first.stages));
  if (mended) {
    field.push({ ...enter(mended), isMended: true });
    winner = await runRace();
  }
  const entrants = field.map(({ keys, penalties, tries, isMended }): Entrant => {
    // A try that was made ahead of a turn which never came is no part of the race.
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

/** The option with examples from the teaching documents that it loses, and none from those that it is chosen on. */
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
  const own = covering(wrong, stage, MOST_MENDING);
  const earlier = [keys.example ?? []].flat().filter(({ data }) => own.every((one) => one.data !== data));
  const examples = [...own, ...earlier].slice(0, LIMITS.examples + Number(divides(stage)));
  return { ...keys, mitigation, examples: Math.min(LIMITS.examples, examples.length), example: frozen(examples) };
}
