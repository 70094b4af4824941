import Big from "big.js";
import { z } from "zod";

/** To the cent, halves up. Stays finite, whatever a model's numbers multiply to. */
function toAmount(value: Big): number {
  const amount = value.round(2, Big.roundHalfUp).toNumber();
  return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, amount)) + 0;
}

/** An amount in an answer: a number, rounded to the cent as it is read. */
export const money = z.number().overwrite((value) => (Number.isFinite(value) ? toAmount(new Big(value)) : value));

export function addMoney(amounts: readonly number[]): number {
  return toAmount(amounts.reduce((total, amount) => total.plus(amount), new Big(0)));
}

export function convertMoney(amount: number, rate: number): number {
  return toAmount(new Big(amount).times(rate));
}

export function landsOnHalfCent(amount: number, rate: number): boolean {
  return new Big(amount).times(rate).times(100).mod(1).eq(0.5);
}
