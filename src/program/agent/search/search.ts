import pLimit from "p-limit";
import { stepNamed } from "../../../answer/bind-mitigations.js";
import type { Example } from "../../../answer/mitigation.js";
import type { Setup, StepKeys, StepPattern } from "../../../answer/setup/setup.js";
import { fingerprint, sameJson } from "../../../base/json.js";
import { count, groupBy, present } from "../../../base/lists.js";
import { markOf } from "../../../base/near-copies/marks.js";
import { withoutUndefined } from "../../../base/settings.js";
import { combined } from "../../../base/signals.js";
import type { Document } from "../../../documents/document.js";
import type { Contest, Entrant, StepRace } from "../../../search/contest.js";
import { entrant, isLost, raceOf, winnerOf } from "../../../search/contest.js";
import { offeredInstructions } from "../../../search/mixes.js";
import { penaltyOf } from "../../../search/race.js";
import type { FoundSetup, SearchContext, SearchInputs } from "../../../search/searcher.js";
import type { Step } from "../../../step/step.js";
import { callStepsOf } from "../call-steps.js";
import type { MadeCall } from "../grade/recovery.js";
import { resultGrader } from "../grade/result.js";
import { toolBefore } from "../step-pattern.js";
import type { LoadedAgent } from "../teach.js";
import type { TeachingTry } from "./examples.js";
import { examplesAtStep } from "./examples.js";
import { agentOptions, EVERY_STEP, isTaught, optionAt } from "./options.js";
import type { AgentResult } from "./tester.js";
import { AgentTester } from "./tester.js";

// Searches an agent's set-up with labels only at the end. When two steps are broken, mending either alone gains nothing.
// So each option is first given to every step, and only then does each step try the others.

type Option = Entrant<AgentResult>;

/** An option for each step. Any other call gets that of `other`. */
type Mix = (step: string) => StepKeys;

const callsTools = ({ tries, penalties }: Option): boolean =>
  [...penalties.keys()].some((document) => tries.get(document)?.made.some(({ prompt }) => toolBefore(prompt)));

export class AgentSearch {
  private readonly tester: AgentTester;
  /** The steps that have been found, in the order in which they first occurred. */
  private readonly patterns = new Map<string, StepPattern>();
  private readonly teaching: TeachingTry[] = [];

  constructor(
    private readonly loaded: LoadedAgent,
    private readonly inputs: SearchInputs,
    private readonly context: SearchContext,
  ) {
    this.tester = new AgentTester(loaded, inputs, context);
  }

  async run(): Promise<Omit<FoundSetup, "promptsHash">> {
    try {
      const field = await this.fieldAtAllSteps();
      let best = await this.stepByStep(field);
      // A lucky guess can beat an option that calls the tools and then slips, but only the slip can be mended.
      const callers = field.filter(callsTools);
      if (callers.length > 0 && !callsTools(best.leader) && penaltyOf(best.leader.penalties) > 0) {
        const other = await this.stepByStep(callers);
        if (penaltyOf(other.leader.penalties) < penaltyOf(best.leader.penalties)) best = other;
      }
      const { mix, leader, races } = best;
      const bare = field.find(({ keys }) => keys.mitigation === "none");
      if (bare && (await this.onlyHidesErrors(leader, bare))) {
        return this.found(() => bare.keys, bare, [raceOf(field, bare, this.contest(null))]);
      }
      return this.found(mix, leader, races);
    } finally {
      await this.tester.close();
    }
  }

  /**
   * Starts from the winner of the field. The last step goes first, since the calls before it then come from the cache,
   * and each loss that it mends drops an earlier step's options sooner.
   */
  private async stepByStep(field: readonly Option[]): Promise<{ mix: Mix; leader: Option; races: StepRace[] }> {
    const first = await winnerOf(field, this.contest(null));
    const races = [raceOf(field, first, this.contest(null))];
    let [leader, mix]: [Option, Mix] = [first, () => first.keys];
    const steps = this.stepsCalledUnder(first);
    this.refuseUnknownSteps();
    for (const step of steps.toReversed()) {
      const before = mix;
      const { result, winner } = await this.raceAt(step, leader, before, steps.length > 1);
      [leader, mix] = [winner, (name) => (name === step ? winner.keys : before(name))];
      this.stepsCalledUnder(leader);
      if (result) races.push(result);
    }
    return { mix, leader, races };
  }

  private found(mix: Mix, { tries }: Option, races: StepRace[]): Omit<FoundSetup, "promptsHash"> {
    const { models, settings } = this.inputs;
    const tuned = [...tries.values()].flatMap(({ outcome, made }) =>
      outcome === "stopped"
        ? []
        : { isRight: outcome !== "wrong", signals: combined(made.map(({ call }) => call.signals)) },
    );
    return {
      tuned,
      setup: this.setupOf(mix),
      bare: withoutUndefined({ model: models[0], forbid: settings.forbid }),
      races,
    };
  }

  /** The options that need no examples race first, since the best of them is the teacher of the rest. */
  private async fieldAtAllSteps(): Promise<Option[]> {
    const options = this.optionsAt(EVERY_STEP);
    const untaught = this.distinct(
      options.filter((keys) => !isTaught(keys)),
      (keys) => () => keys,
    );
    const best = await winnerOf(untaught, this.contest(null));
    this.tester.requireCalls();
    this.stepsCalledUnder(best);
    const mayBeBeaten = penaltyOf(best.penalties) > 0 || options.slice(0, options.indexOf(best.keys)).some(isTaught);
    if (mayBeBeaten && options.some(isTaught)) await this.learnFrom(best.keys);
    return options.flatMap((keys) =>
      isTaught(keys)
        ? this.teaching.some(({ mark }) => mark)
          ? this.enter(keys, () => keys)
          : []
        : untaught.filter((option) => option.keys === keys),
    );
  }

  /** A teaching document that the best mix fails is tried with each other model, the largest first. */
  private async learnFrom(best: StepKeys): Promise<void> {
    const { split, settings, models, timeLimit } = this.inputs;
    const others = models.filter((model) => model !== best.model).toReversed();
    const results = resultGrader(this.loaded.agent, timeLimit);
    const limit = pLimit(settings.concurrency);
    let left = [...split.corrections, ...split.teach];
    for (const keys of [best, ...others.map((model) => ({ ...best, model, think: settings.think }))]) {
      const attempt = this.tester.under(this.setupOf(() => keys));
      let tried = 0;
      const teach = async (document: Document) => {
        const result = await attempt(document);
        this.context.onTry("the teaching documents", ++tried, left.length);
        const mark = result.outcome === "kept" ? markOf(document.text, await results.expected(document)) : undefined;
        return { document, result, mark };
      };
      const tries = await limit.map(left, teach).finally(limit.clearQueue);
      for (const { result, mark } of tries) {
        if (mark) this.learnSteps(result);
        this.teaching.push({ made: result.made, hasPassed: !isLost(result), mark });
      }
      left = tries.flatMap(({ document, mark }) => (mark ? [] : document));
    }
  }

  /** Cheaper options may take the leader's place on a tie. Dearer ones are tried only where the step may have lost a document. */
  private async raceAt(
    step: string,
    leader: Option,
    mix: Mix,
    hasOtherSteps: boolean,
  ): Promise<{ result?: StepRace; winner: Option }> {
    const own = mix(step);
    const options = this.optionsAt(step).filter(
      (keys) =>
        hasOtherSteps || !this.optionsAt(EVERY_STEP).some((raced) => sameJson(raced, keys) && !sameJson(own, keys)),
    );
    const isSuspect = ({ call }: MadeCall): boolean =>
      call.step === step && call.attempts.at(-1)?.outcome !== "success";
    const mayHaveLost = [...leader.tries.values()].some(
      (result) => result.outcome !== "kept" && result.made.some(isSuspect),
    );
    const at = options.findIndex((keys) => sameJson(keys, own));
    const rivals = (mayHaveLost ? options : options.slice(0, at + 1)).filter(
      (keys) => sameJson(keys, own) || !isTaught(keys) || this.examplesAt(step).length > 0,
    );
    const mixWith =
      (keys: StepKeys): Mix =>
      (name) =>
        name === step ? keys : mix(name);
    const sameSetup = (option: Option): boolean => sameJson(this.setupOf(mixWith(option.keys)), this.setupOf(mix));
    const field = this.distinct(rivals, mixWith).map((option) =>
      sameSetup(option) ? { ...leader, keys: option.keys } : option,
    );
    const winner = await winnerOf(field, this.contest(step));
    return { winner, result: field.length > 1 ? raceOf(field, winner, this.contest(step)) : undefined };
  }

  /** A fix that passes no more documents, and fails more of them silently, is no fix. */
  private async onlyHidesErrors(winner: Option, bare: Option): Promise<boolean> {
    const counted = (option: Option): AgentResult[] =>
      [...option.penalties.keys()].flatMap((document) => option.tries.get(document) ?? []);
    const [losses, silent] = [
      (option: Option) => count(counted(option), isLost),
      (option: Option) => count(counted(option), ({ outcome }) => outcome === "wrong"),
    ];
    if (silent(winner) === 0 || losses(bare) > losses(winner)) return false;
    await winnerOf([bare], this.contest(null));
    return losses(bare) <= losses(winner) && silent(bare) < silent(winner);
  }

  private contest(name: string | null): Contest {
    const { split, settings } = this.inputs;
    return { name, documents: split.tune.length, slots: settings.concurrency, onTry: this.context.onTry };
  }

  private optionsAt(step: string): StepKeys[] {
    return agentOptions(this.inputs, (model) => this.context.infos[model]?.canThink === true, step);
  }

  private enter(keys: StepKeys, mix: Mix): Option {
    const attempt = this.tester.under(this.setupOf(mix));
    return entrant(keys, (document, signal) => attempt(present(this.inputs.split.tune[document], "document"), signal));
  }

  /** Leaves out an option that comes to the same set-up as an earlier one, as `constrain` does where no step has a schema. */
  private distinct(options: readonly StepKeys[], mixWith: (keys: StepKeys) => Mix): Option[] {
    const alike = groupBy(options, (keys) => fingerprint(this.setupOf(mixWith(keys))));
    return [...alike.values()].flatMap(([keys]) => (keys ? this.enter(keys, mixWith(keys)) : []));
  }

  private examplesAt(step: string): Example[] {
    return examplesAtStep(step, this.teaching);
  }

  private learnSteps({ patterns }: AgentResult): void {
    for (const [name, when] of patterns) {
      if (!this.patterns.has(name) && ![...this.patterns.values()].some((known) => sameJson(known, when)))
        this.patterns.set(name, when);
    }
  }

  /** The steps that made a call on a tuning document. Those that are new become steps of every later set-up. */
  private stepsCalledUnder({ tries }: Option): string[] {
    const results = [...tries].sort(([a], [b]) => a - b).map(([, result]) => result);
    for (const result of results) this.learnSteps(result);
    const called = new Set(results.flatMap(({ made }) => made.map(({ call }) => call.step)));
    return this.steps()
      .map(({ name }) => name)
      .filter((name) => called.has(name));
  }

  private steps(): Step[] {
    const found = Object.fromEntries([...this.patterns].map(([name, when]) => [name, { when }]));
    return callStepsOf(this.loaded.agent, { steps: found }, this.inputs.timeLimit).map(({ visible }) => visible);
  }

  private refuseUnknownSteps(): void {
    for (const { step } of offeredInstructions(this.inputs.settings))
      if (step !== EVERY_STEP) stepNamed(step, this.steps(), "--instructions");
  }

  private setupOf(mix: Mix): Setup {
    const { settings } = this.inputs;
    const entries = this.steps().map((step): [string, StepKeys] => [
      step.name,
      withoutUndefined({
        when: this.patterns.get(step.name),
        ...optionAt(step, mix(step.name), this.examplesAt(step.name), settings),
      }),
    ]);
    const { model, temperature, think, mitigation } = present(entries.at(-1), "step")[1];
    const top = withoutUndefined({
      model,
      temperature,
      think,
      mitigation: isTaught({ mitigation }) ? undefined : mitigation,
      forbid: settings.forbid,
    });
    const own = (keys: StepKeys): StepKeys =>
      Object.fromEntries(
        Object.entries(keys).filter(([key, value]) => key === "mitigation" || value !== Reflect.get(top, key)),
      );
    return { ...top, steps: Object.fromEntries(entries.map(([name, keys]) => [name, own(keys)])) };
  }
}
