import { expect, test } from "vitest";
import { mock, summarize } from "../../../src/index.js";
import { graded, play } from "../../helpers/agents.js";
import { runOf } from "../../helpers/given-results.js";
import { notQuick } from "../../helpers/quick.js";

test("epochs give pass^k, and an interval that knows they share documents", async () => {
  const { passK, endToEnd, documents } = summarize(await runOf(["ppf", "pff", "ppf"]));
  expect(passK.map(({ rate }) => rate)).toEqual([5 / 9, 4 / 9, 1 / 3].map((rate) => expect.closeTo(rate)));
  expect(documents.graded).toBe(3);
  expect(endToEnd.total).toBe(9);
  expect(endToEnd.interval[0]).toBeLessThan(summarize(await runOf("pppppffff")).endToEnd.interval[0]);
});

test("the clustering test finds failures that share documents, and only those", async () => {
  notQuick();
  const failsOn =
    (test) =>
    ({ request }) =>
      test(request.tag.document) ? "oops" : undefined;
  const compounding = async (a, b) =>
    (await play({ extract_dates: failsOn(a), policy_check: failsOn(b) }, { docs: 8 })).summary.compounding;
  const together = await compounding(
    (id) => id <= 4,
    (id) => id <= 4,
  );
  expect(together).toMatchObject({
    product: 0.25,
    clean: 0.5,
    gap: 0.25,
    clustering: { pValue: expect.closeTo(1 / 70) },
  });
  expect(
    (
      await compounding(
        (id) => id <= 4,
        (id) => id > 4,
      )
    ).clustering.pValue,
  ).toBeCloseTo(1);
  expect(
    (
      await compounding(
        (id) => id <= 4,
        () => false,
      )
    ).clustering,
  ).toBe(null);
  const fused = await graded(mock({ inject: ["extract_dates=format_error@0.5"] }), { docs: 16, mitigation: "fuse" });
  expect(fused.summary.compounding.clustering).toBe(null);
});
