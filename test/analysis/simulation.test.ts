import { describe, expect, test } from "vitest";
import { scenarioFrom, simulate } from "../../src/analysis/simulation.js";
import { loadRun } from "../../src/analysis/trials/run-log.js";
import { mock, run, summarize } from "../../src/index.js";
import { chainForecast } from "../../src/stats/compound.js";
import { graded, STEPS } from "../helpers/agents.js";
import { project, withCharts } from "../helpers/cli.js";
import { notQuick } from "../helpers/quick.js";

describe("simulate", () => {
  test("prints the textbook figures for every length, with charts", async () => {
    withCharts();
    const { cli, read } = project();
    const { stdout } = await cli("simulate --accuracy 0.85 --steps 10");
    expect(stdout).toMatch(
      /19\.7% of chains succeed\. With retry 79\.6% do, at 11\.5 calls a chain; with verify 69\.8%/,
    );
    expect(read("runs/simulate.success.svg")).toContain("69.8%");
    const { json } = await cli("simulate --steps 3 --visible 0 --recall 0 --json");
    expect(json.lengths.map(({ retry, verify }) => [retry.success, verify.success])).toEqual(
      [0.85, 0.85 ** 2, 0.85 ** 3].map((rate) => [expect.closeTo(rate), expect.closeTo(rate)]),
    );
  });

  const FATAL = ["extract_dates", "extract_items", "convert_amounts", "final_summary"];
  const docs = 800;
  const expectNear = (measured, rate) =>
    expect(Math.abs(measured - rate)).toBeLessThan(3 * Math.sqrt((rate * (1 - rate)) / docs));
  const odds = { accuracy: 0.7, visible: null, recall: 0.8, falseFlags: 0 };

  test.each([
    ["retry", STEPS.map((step) => `${step}=format_error@0.3`)],
    ["verify", FATAL.map((step) => `${step}=wrong_value@0.3`)],
  ])("agrees with mock runs under %s", async (mitigation, inject) => {
    notQuick();
    const { endToEnd, steps } = summarize(await run({ model: mock({ inject, recall: 0.8 }), mitigation, docs }));
    const [{ success, calls }] = chainForecast([odds], mitigation);
    expectNear(endToEnd.rate, success ** inject.length);
    expect(steps[0].cost.calls / docs).toBeCloseTo(calls, 1);
  });

  test("--from a baseline predicts a mitigation that was not run", async () => {
    notQuick();
    const model = mock({
      inject: ["extract_dates=format_error@0.4", "final_summary=format_error@0.1", "final_summary=wrong_value@0.2"],
    });
    const baseline = loadRun((await graded(model, { docs })).out);
    const forecast = simulate(scenarioFrom(baseline, {}, { recall: 0.9, falseFlags: 0 }), 10, 1);
    expect(forecast.from.assumed).toEqual(["recall", "falseFlags"]);
    expectNear(
      summarize(await run({ model, docs, mitigation: "retry" })).endToEnd.rate,
      forecast.lengths.at(-1).retry.success,
    );

    const verified = loadRun(
      (await graded(mock({ inject: ["final_summary=wrong_value"], recall: 0 }), { mitigation: "verify" })).out,
    );
    expect(scenarioFrom(verified, {}, odds)).toMatchObject({
      from: { assumed: [] },
      overall: { recall: 0, visible: 0 },
    });
  });
});
