import fc from "fast-check";
import { expect, test } from "vitest";
import { race } from "../../../src/workflows/optimize/race.js";

async function raced(losses) {
  const standings = losses.map(() => new Map());
  const winner = await race(standings, losses[0].length, async (option, document) => Number(losses[option][document]));
  return { winner, tries: standings.map(({ size }) => size) };
}

test("gives the next document to the leader, and stops when the leader has done them all", async () => {
  const losses = ["101010", "001000", "110000"].map((row) => [...row].map((digit) => digit === "1"));
  expect(await raced(losses)).toEqual({ winner: 1, tries: [3, 6, 1] });
});

test("an option starts with the documents that the earlier ones lost", async () => {
  const losses = ["000001", "000001", "000001", "000000"].map((row) => [...row].map((digit) => digit === "1"));
  expect(await raced(losses)).toEqual({ winner: 3, tries: [6, 1, 1, 6] });
});

test("picks the winner of trying every option on every document, and of equals the earliest", async () => {
  const tables = fc
    .integer({ min: 1, max: 12 })
    .chain((length) =>
      fc.array(fc.array(fc.constantFrom(0, 0, 1, 13), { minLength: length, maxLength: length }), { minLength: 1 }),
    );
  await fc.assert(
    fc.asyncProperty(tables, async (losses) => {
      const totals = losses.map((row) => row.reduce((a, b) => a + b));
      expect((await raced(losses)).winner).toBe(totals.indexOf(Math.min(...totals)));
    }),
  );
});
