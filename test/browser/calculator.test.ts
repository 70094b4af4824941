import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mock, run } from "../../src/index.js";
import { inEachBrowser, inOneTab, rowsOf } from "../helpers/browser.js";
import { project, ROOT, withCharts } from "../helpers/cli.js";

const CALCULATOR = join(ROOT, "docs/calculator.html");
const boxOf = (page, name) => page.locator(`input[name="${name}"]:not([type="range"])`);

async function type(page, name, text) {
  const box = boxOf(page, name);
  await box.press("ControlOrMeta+a");
  await box.pressSequentially(text);
}

const forecastOf = ({ lengths }) =>
  ["none", "retry", "verify"].map((name) => {
    const { success, calls } = lengths.at(-1)[name];
    return [name, `${(success * 100).toFixed(1)}%`, calls.toFixed(1), (calls / success).toFixed(1)];
  });

inEachBrowser((open) => {
  test("the calculator's sliders give the command's figures", async () => {
    const { cli } = project();
    const page = await open(CALCULATOR);
    const rates = async () => (await rowsOf(page, "#as-set")).map(([, rate]) => rate);
    expect(await rates()).toEqual(["19.7%", "79.6%", "69.8%"]);
    const curve = () => page.locator("#success polyline").first().getAttribute("points");
    const before = await curve();

    await page.getByLabel("The textbook case").uncheck();
    for (const [name, value] of Object.entries({ accuracy: 90, steps: 6, visible: 30, recall: 70, falseFlags: 10 })) {
      await type(page, name, String(value));
    }
    await page.locator('[type="range"][name="steps"]').press("ArrowRight");
    const { json } = await cli("simulate --accuracy 0.9 --steps 7 --visible 0.3 --recall 0.7 --false-flags 0.1 --json");
    expect(await rowsOf(page, "#as-set")).toEqual(forecastOf(json));
    expect(await curve()).not.toBe(before);
    await page.getByText("Reset").click();
    expect(await rates()).toEqual(["19.7%", "79.6%", "69.8%"]);
  });

  test("it says what accuracy a target needs, at an address that can be shared", async () => {
    const page = await open(CALCULATOR);
    // The tenth root of 0.95.
    expect((await rowsOf(page, "#at-target"))[0][1]).toBe("99.49%");
    expect(await page.locator('[type="range"][name="visible"]').isDisabled()).toBe(true);
    await type(page, "target", "81");
    await type(page, "steps", "2");
    await type(page, "accuracy", "99.49");
    const rows = await rowsOf(page, "#forecast");
    expect(rows[0][1]).toBe("99.0%");
    expect(rows[3][1]).toBe("90.00%");
    const shared = await open(CALCULATOR, { hash: await page.evaluate(() => location.hash) });
    expect(await rowsOf(shared, "#forecast")).toEqual(rows);
  });
});

inOneTab((open) => {
  test("--from presets the calculator with each step's own odds", async () => {
    const { cli, path } = project();
    const model = mock({ inject: ["extract_items=wrong_value@0.4", "categorize=format_error@0.3"] });
    await run({ model, docs: 23, mitigation: "code", out: path("a.jsonl") });
    const { json } = await cli("simulate --from a.jsonl --html --json");
    const page = await open(path("runs/simulate.html"));
    expect(await rowsOf(page, "#as-set")).toEqual(forecastOf(json));

    const slider = page.locator('[type="range"][name="visible"]');
    await slider.press("ArrowRight");
    expect(await rowsOf(page, "#as-set")).not.toEqual(forecastOf(json));
    await slider.press("ArrowLeft");
    expect(await rowsOf(page, "#as-set")).toEqual(forecastOf(json));
  });

  test.each([
    ["steps", "60", "0.1%"],
    ["accuracy", "99.999", ">99.9%"],
    ["accuracy", "9,5", "<0.1%"],
  ])("%s typed as %s stay as typed, and are what is used", async (name, text, success) => {
    const page = await open(CALCULATOR, { hash: "#accuracy=89" });
    await type(page, name, text);
    await page.keyboard.press("Tab");
    await page.reload();
    expect(await boxOf(page, name).inputValue()).toEqual(text);
    expect((await rowsOf(page, "#forecast"))[0][1]).toEqual(success);
  });

  test.each([
    ["accuracy", "150", "from 0 to 100"],
    ["target", "-5", "from 0 to 100"],
    ["steps", "2.5", "whole number from 1 to 1,000"],
    ["steps", "1001", "whole number from 1 to 1,000"],
  ])("%s typed as %s stay as typed, and are refused with no figures", async (name, text, refusal) => {
    const page = await open(CALCULATOR);
    await type(page, name, text);
    await page.keyboard.press("Tab");
    expect(await boxOf(page, name).inputValue()).toBe(text);
    expect(await page.locator("#sliders").innerText()).toContain(refusal);
    expect((await rowsOf(page, "#forecast")).join()).not.toMatch(/\d/);
    expect(await page.locator("polyline:visible").count()).toBe(0);
  });

  test("an address with a value out of range is refused too", async () => {
    const page = await open(CALCULATOR, { hash: "#accuracy=150" });
    expect(await boxOf(page, "accuracy").inputValue()).toBe("150");
    expect(await page.locator("#sliders").innerText()).toContain("from 0 to 100");
  });

  test("a needed accuracy is 100% only where nothing less will do", async () => {
    const nearly = await open(CALCULATOR, { hash: "#steps=50&target=99.9" });
    expect(await nearly.locator("#forecast").innerText()).toContain("99.998%");
    const wholly = await open(CALCULATOR, { hash: "#target=100" });
    expect((await rowsOf(wholly, "#at-target")).map(([, needed]) => needed)).toEqual(["100%", "100%", "100%"]);
  });

  test("the costs in a row are those at the accuracy in that row", async () => {
    const page = await open(CALCULATOR);
    // Under retry a step takes 2 − p calls, and 95% of chains succeed.
    expect((await rowsOf(page, "#forecast")).filter(([name]) => name === "retry")).toEqual([
      ["retry", "79.6%", "11.5", "14.4"],
      ["retry", "92.85%", "10.7", "11.3"],
    ]);
  });

  test("on a phone, the results and the slider that moves are both in sight", async () => {
    const page = await open(CALCULATOR, { width: 360 });
    await page.setViewportSize({ width: 360, height: 640 });
    const sliders = await page.locator('[type="range"]:enabled').all();
    expect(sliders).not.toHaveLength(0);
    for (const slider of sliders) {
      await slider.press("ArrowLeft");
      const [results, own] = [await page.locator("#forecast").boundingBox(), await slider.boundingBox()];
      expect(results.y).toBeGreaterThanOrEqual(0);
      expect(results.y + results.height).toBeLessThanOrEqual(own.y);
      expect(own.y + own.height).toBeLessThanOrEqual(640);
    }
    expect(await page.locator("#forecast .overflows").count()).toBe(0);
  });
});

test("docs/calculator.html is current (npm run regenerate rewrites it)", async () => {
  withCharts();
  const { cli, read } = project();
  await cli("simulate --html");
  expect(read("runs/simulate.html") === readFileSync(CALCULATOR, "utf8")).toBe(true);
});
