import { count, sum } from "../../base/lists.js";
import type { RunRecord } from "../../log/records.js";
import { usesAt } from "../../log/step-facts.js";
import { effectsOf, guardOf, verifierOf } from "../summary/mitigation-effects.js";
import { isRight, isSoleFault, stepAt } from "../summary/step-summary.js";
import { answersAt, type Trial } from "./trial.js";

const repeated = (event: string, times: number | boolean = 0): string[] => Array(Number(times)).fill(event);

/**
 * The counts of a run's summary that one step of one try adds to, such as `verify.broke`. They come from the summary's
 * own functions, so a count and the list of its documents cannot disagree. A step of an agent can make many calls, so
 * an event is listed as often as it adds to its count.
 */
export function eventsAt(header: RunRecord, trial: Trial, index: number): string[] {
  const result = stepAt(trial, index);
  const answers = answersAt(result);
  const isUnder = (name: string): boolean => !result.byCode && usesAt(header, name, header.steps[index] ?? "");
  const verifier = isUnder("verify") ? verifierOf([answers]) : undefined;
  const guard = isUnder("guard") ? guardOf([answers]) : undefined;
  const happened = {
    sole_fault: isSoleFault(trial, index),
    right_but_lost: trial.blame === index && isRight(result),
    unlabelled_but_lost: trial.blame === index && result.outcome === "unlabelled",
    repaired: count(answers, ({ attempts }) => attempts.at(-1)?.repaired),
    "ground.beyond": result.isBeyondCandidates,
    "guard.caught": guard?.recall.count,
    "guard.false_flag": guard?.falseFlags.count,
    "verify.caught": verifier?.recall.count,
    "verify.false_flag": verifier?.falseFlags.count,
    "verify.unreadable": verifier?.unreadable,
    "verify.missed": sum(Object.values(verifier?.wentThrough ?? {}), (times) => times),
    "verify.turned_wrong": verifier?.turnedWrong,
  };
  return [
    ...effectsOf(header, answers).flatMap((effect) =>
      (["fired", "fixed", "broke", "hid"] as const).flatMap((what) =>
        repeated(`${effect.mitigation}.${what}`, effect[what]),
      ),
    ),
    ...Object.entries(happened).flatMap(([event, times]) => repeated(event, times)),
    ...(result.parts ?? []).map(({ outcome }) => `call.${outcome}`),
    ...(result.parts ?? []).flatMap(({ recovered }) =>
      recovered === undefined ? [] : recovered ? "call.recovered" : "call.fatal",
    ),
  ];
}
