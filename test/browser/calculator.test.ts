import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mock, run } from "../../src/index.js";
import { inEachBrowser, rowsOf } from "../helpers/browser.js";
import { project, ROOT } from "../helpers/cli.js";

async function type(page, name, text) {
  const box = page.locator(`[type="number"][name="${name}"]`);
  await box.press("ControlOrMeta+a");
  await box.pressSequentially(text);
}

inEachBrowser((open) => {
  const forecastOf = ({ lengths }) =>
    ["none", "retry", "verify"].map((name) => {
      const { success, calls } = lengths.at(-1)[name];
      return [
        name,
        `${(success * 100).toFixed(1)}%`,
        expect.any(String),
        calls.toFixed(1),
        (calls / success).toFixed(1),
      ];
    });

  test("the calculator's sliders give the command's figures", async () => {
    const { cli } = project();
    const page = await open(join(ROOT, "docs/calculator.html"));
    const rates = async () => (await rowsOf(page, "#forecast")).map(([, rate]) => rate);
    expect(await rates()).toEqual(["19.7%", "79.6%", "69.8%"]);
    const curve = () => page.locator("#success polyline").first().getAttribute("points");
    const before = await curve();

    await page.getByLabel("The textbook case").uncheck();
    for (const [name, value] of Object.entries({ accuracy: 90, steps: 6, visible: 30, recall: 70, falseFlags: 10 })) {
      await type(page, name, String(value));
    }
    await page.locator('[type="range"][name="steps"]').press("ArrowRight");
    const { json } = await cli("simulate --accuracy 0.9 --steps 7 --visible 0.3 --recall 0.7 --false-flags 0.1 --json");
    expect(await rowsOf(page, "#forecast")).toEqual(forecastOf(json));
    expect(await curve()).not.toBe(before);
    await page.getByText("Reset").click();
    expect(await rates()).toEqual(["19.7%", "79.6%", "69.8%"]);
  });

  test("--from presets the calculator with each step's own odds", async () => {
    const { cli, path } = project();
    const model = mock({ inject: ["extract_items=wrong_value@0.4", "categorize=format_error@0.3"] });
    await run({ model, docs: 23, mitigation: "code", out: path("a.jsonl") });
    const { json } = await cli("simulate --from a.jsonl --html --json");
    const page = await open(path("runs/simulate.html"));
    expect(await rowsOf(page, "#forecast")).toEqual(forecastOf(json));

    const slider = page.locator('[type="range"][name="visible"]');
    await slider.press("ArrowRight");
    expect(await rowsOf(page, "#forecast")).not.toEqual(forecastOf(json));
    await slider.press("ArrowLeft");
    expect(await rowsOf(page, "#forecast")).toEqual(forecastOf(json));
  });

  test("it says what accuracy a target needs, at an address that can be shared", async () => {
    const page = await open(join(ROOT, "docs/calculator.html"));
    // The tenth root of 0.95.
    expect((await rowsOf(page, "#forecast"))[0][2]).toBe("99.49%");
    expect(await page.locator('[type="range"][name="visible"]').isDisabled()).toBe(true);
    await type(page, "target", "81");
    await type(page, "steps", "2");
    await type(page, "accuracy", "99.49");
    const rows = await rowsOf(page, "#forecast");
    expect(rows[0].slice(0, 3)).toEqual(["none", "99.0%", "90.00%"]);
    const shared = await open(join(ROOT, "docs/calculator.html"), { hash: await page.evaluate(() => location.hash) });
    expect(await rowsOf(shared, "#forecast")).toEqual(rows);
  });
});

test("docs/calculator.html is current (npm run regenerate rewrites it)", async () => {
  const { cli, read } = project();
  await cli("simulate --html");
  expect(read("runs/simulate.html") === readFileSync(join(ROOT, "docs/calculator.html"), "utf8")).toBe(true);
});
