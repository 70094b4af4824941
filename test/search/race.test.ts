import fc from "fast-check";
import { expect, test } from "vitest";
import { race } from "../../src/search/race.js";

async function raced(losses, { slots = 1, mayTryEarly = () => true, wait = async () => {} } = {}) {
  const field = losses.map(() => new Map());
  const made = [];
  let [open, most] = [0, 0];
  const penalty = async (option, document) => {
    made.push(option);
    most = Math.max(most, ++open);
    await wait();
    open--;
    return Number(losses[option][document]);
  };
  const winner = await race(field, { documents: losses[0].length, slots, penalty, mayTryEarly });
  return { result: { winner, tries: field.map(({ size }) => size) }, field, made, most };
}

test("gives the next document to the leader, and stops when the leader has done them all", async () => {
  const losses = ["101010", "001000", "110000"].map((row) => [...row].map((digit) => digit === "1"));
  expect((await raced(losses)).result).toEqual({ winner: 1, tries: [2, 6, 1] });
});

test("an option starts with the documents that the others lost", async () => {
  const losses = ["000001", "000001", "000001", "000000"].map((row) => [...row].map((digit) => digit === "1"));
  expect((await raced(losses)).result).toEqual({ winner: 3, tries: [6, 1, 1, 6] });
});

const tables = fc
  .integer({ min: 1, max: 12 })
  .chain((length) =>
    fc.array(fc.array(fc.constantFrom(0, 0, 1, 13), { minLength: length, maxLength: length }), { minLength: 1 }),
  );

test("picks the winner of trying every option on every document, and of equals the earliest", async () => {
  await fc.assert(
    fc.asyncProperty(tables, async (losses) => {
      const totals = losses.map((row) => row.reduce((a, b) => a + b));
      expect((await raced(losses)).result.winner).toBe(totals.indexOf(Math.min(...totals)));
    }),
  );
});

test("is the same race with any number of slots, in whatever order the tries end", async () => {
  await fc.assert(
    fc.asyncProperty(
      tables,
      fc.integer({ min: 2, max: 9 }),
      fc.infiniteStream(fc.nat(30)),
      async (losses, slots, delays) => {
        const wait = async () => {
          for (let ticks = delays.next().value; ticks > 0; ticks--) await undefined;
        };
        const [alone, together] = [await raced(losses), await raced(losses, { slots, wait })];
        expect(together.field.map((penalties) => [...penalties])).toEqual(
          alone.field.map((penalties) => [...penalties]),
        );
        expect(alone.made).toHaveLength(alone.result.tries.reduce((a, b) => a + b));
        expect(together.most).toBeLessThanOrEqual(slots);
      },
    ),
  );
});

test("fills its slots, but not with an option that may not be tried early", async () => {
  const losses = ["100000000000", "000000000000", "000000000000", "000000000000"].map((row) => [...row].map(Number));
  const { made, most } = await raced(losses, { slots: 8, mayTryEarly: (option) => option < 2 });
  expect(most).toBe(8);
  expect(new Set(made)).toEqual(new Set([0, 1]));
});

test("an error in a try that was made early ends the race only if that try's turn comes", async () => {
  const raceWith = (lossOfSecond) => {
    const penalty = async (option, document) => {
      if (option === 2) throw new Error("broken option");
      if (option === 0) return 1;
      await new Promise(setImmediate);
      return document === 0 ? lossOfSecond : 0;
    };
    // The first option has lost a document, so the others are expected to lose it too, and are tried early.
    return race([new Map([[0, 1]]), new Map(), new Map()], {
      documents: 2,
      slots: 8,
      penalty,
      mayTryEarly: () => true,
    });
  };
  expect(await raceWith(0)).toBe(1);
  await expect(raceWith(1)).rejects.toThrow("broken option");
});
