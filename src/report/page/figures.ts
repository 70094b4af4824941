import type { Rate } from "../../analysis/summary/rate.js";
import type { RunFacts } from "../../analysis/summary/summary.js";
import type { Cost } from "../../analysis/trials/usage.js";
import { tokensOf } from "../../analysis/trials/usage.js";
import { oneTo } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import type { Interval } from "../../stats/intervals.js";

export const NO_DATA = "–";
/** Decimals of a percentage. Any further ones are the noise of binary fractions. */
const MOST_DIGITS = 10;

export function figure(value: number | null | undefined, digits = 0): string {
  if (value === null || value === undefined) return NO_DATA;
  if (Math.abs(value) >= 1e15) return value.toExponential(1);
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Never rounds to 0% or 100% what is not. */
export function percent(rate: number | null | undefined): string {
  if (rate === null || rate === undefined) return NO_DATA;
  if (rate > 0 && rate < 0.0005) return "<0.1%";
  if (rate < 1 && rate >= 0.9995) return ">99.9%";
  return `${figure(rate * 100, rate === 0 || rate === 1 ? 0 : 1)}%`;
}

/** A share that a user gave, with every digit that they gave. */
export function givenPercent(rate: number): string {
  const digits = rate === 0 || rate === 1 ? 0 : 1;
  return `${(rate * 100).toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: MOST_DIGITS })}%`;
}

/** A rate that is compared with a threshold, with as many digits as it takes to show on which side it lies. */
export function percentBeside(rate: number, threshold: number): string {
  const rounded = (value: number, digits: number): number => Number((value * 100).toFixed(digits));
  const isTrue = (digits: number): boolean =>
    rounded(rate, digits) >= rounded(threshold, MOST_DIGITS) === rate >= threshold;
  const digits = oneTo(MOST_DIGITS).find(isTrue) ?? MOST_DIGITS;
  return digits === 1 ? percent(rate) : `${figure(rate * 100, digits)}%`;
}

/** An accuracy. Near 100% it gets more digits, so that the share of failures can be read to two of them. */
export function finePercent(rate: number): string {
  if (rate === 1) return "100%";
  const digits = Math.max(2, 1 - Math.floor(Math.log10(100 * (1 - rate))));
  return `${(rate * 100).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: digits })}%`;
}

export function range(interval: Interval | null): string {
  return interval ? `${percent(interval[0])} to ${percent(interval[1])}` : NO_DATA;
}

/** "3 of 4 (75.0%; 95% interval 30.1% to 95.4%)". */
export function rateInFull({ count, total, rate, interval }: Rate): string {
  return total === 0
    ? "no data"
    : `${figure(count)} of ${figure(total)} (${percent(rate)}; 95% interval ${range(interval)})`;
}

export function signed(value: number, digits = 0): string {
  const size = figure(Math.abs(value), digits);
  return /[1-9]/.test(size) ? `${value < 0 ? "−" : "+"}${size}` : size;
}

/** A difference of rates, in percentage points. */
export const points = (difference: number): string => signed(difference * 100, 1);

export function pValue(p: number): string {
  return p < 0.0001 ? "p < 0.0001" : `p = ${Number(p.toPrecision(3))}`;
}

export function sizeText(size: number | null, unit?: string): string {
  if (size === null) return "";
  if (unit === "money") return figure(size, 2);
  return `${Number(size.toPrecision(6))}${unit === "days" ? " d" : ""}`;
}

export function thinkText(think: boolean | string | undefined): string {
  return think ? `think${think === true ? "" : ` ${think}`}` : "";
}

/** "smollm2:360m (retry, hard)". A set-up goes by its name. */
export function runLabel({ model, mitigation, setup, params, hard, traps, think, chosen }: RunFacts): string {
  const how = setup === null ? [mitigation === "none" ? "baseline" : mitigation, thinkText(think)] : [setup];
  return `${model} (${[...how, ...params, hard ? "hard" : traps.join("+"), chosen === "failures" && "chosen failures"].filter(Boolean).join(", ")})`;
}

export const SIMULATED = "Simulated: these figures come from the mock, and say nothing about any real model.";

const MOST_IDS = 30;

/** "1, 2, 3 and 40 more". */
export function someIds(ids: readonly (number | string)[]): string {
  return (
    ids.slice(0, MOST_IDS).join(", ") + (ids.length > MOST_IDS ? ` and ${figure(ids.length - MOST_IDS)} more` : "")
  );
}

/** "12 calls (3 reused), 4,500 tokens, 6.1 s". */
export function costText(cost: Cost, reused?: number): string {
  const note = reused === undefined ? "" : ` (${figure(reused)} reused)`;
  return `${plural(cost.calls, "call")}${note}, ${plural(tokensOf(cost), "token")}, ${figure(cost.seconds, 1)} s`;
}
