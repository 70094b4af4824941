import Big from "big.js";
import { z } from "zod";

/** Rounds to the cent, halves up. The result is finite even if a model's numbers overflow, and is never -0. */
function toAmount(value: Big): number {
  const amount = value.round(2, Big.roundHalfUp).toNumber();
  return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, amount)) + 0;
}

/** Nearly every amount is whole cents, and then needs no slow decimal arithmetic. The bound keeps sums of cents exact. */
function isWholeCents(value: number): boolean {
  return Math.abs(value) < 1e9 && Math.round(value * 100) / 100 === value;
}

/** An amount in an answer: a number, rounded to the cent as it is read. */
export const money = z
  .number()
  .overwrite((value) => (isWholeCents(value) || !Number.isFinite(value) ? value + 0 : toAmount(new Big(value))));

export function addMoney(amounts: readonly number[]): number {
  if (amounts.every(isWholeCents)) return amounts.reduce((cents, amount) => cents + Math.round(amount * 100), 0) / 100;
  return toAmount(amounts.reduce((total, amount) => total.plus(amount), new Big(0)));
}

export function convertMoney(amount: number, rate: number): number {
  return toAmount(new Big(amount).times(rate));
}

export function landsOnHalfCent(amount: number, rate: number): boolean {
  // Floating point is accurate enough to rule out most amounts, which spares the slow decimal arithmetic.
  if (Math.abs(amount * rate) < 1e9 && Math.abs((Math.abs(amount * rate * 100) % 1) - 0.5) > 0.01) return false;
  return new Big(amount).times(rate).times(100).mod(1).eq(0.5);
}
