import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
// A page carries the bundled scripts, which only the build has.
import { saveExplorer } from "../../dist/report/html/explorer-page.js";
import { rankStudy } from "../../src/analysis/compare/ranking.js";
import { loadRun } from "../../src/analysis/trials/run-log.js";
import { optimizeReport } from "../../src/report/optimize/optimize-report.js";
import { studyReport } from "../../src/report/study/study-report.js";
import { inOneTab } from "../helpers/browser.js";
import { ROOT } from "../helpers/cli.js";
import { optimizeFacts } from "../helpers/optimize-facts.js";

const PHONE = 360;

const boxesOf = (locator) =>
  locator.evaluateAll((all) => all.map((one) => ({ ...one.getBoundingClientRect().toJSON(), text: one.textContent })));

inOneTab((open) => {
  let folder: string;
  const pages = { optimize: "", study: "" };
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "chaingrade-"));
    const cells = ["none", "retry", "verify", "guard", "constrain", "example"].map((name) => `360m_${name}`);
    const runs = [...cells, "1.7b_example+constrain+code", "360m_none_hard"].map((name) => ({
      path: name,
      log: loadRun(join(ROOT, `runs/published/smollm2-${name}.jsonl`)),
    }));
    const study = studyReport(rankStudy(runs, { untilDecided: false }));
    pages.study = await saveExplorer(study, join(folder, "study"), { logs: [] });
    const optimize = optimizeReport(await optimizeFacts(folder, { docs: 72 }));
    pages.optimize = await saveExplorer(optimize, join(folder, "optimize"), { logs: [] });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test.each([1280, PHONE])(
    "at %i px, a study's titles differ, and its price of a success has a unit",
    async (width) => {
      const page = await open(pages.study, { width });
      const titles = await page.locator("h2").allInnerTexts();
      expect(titles).toEqual([...new Set(titles)]);
      expect(
        await page
          .locator("th", { hasText: /per success/i })
          .first()
          .innerText(),
      ).toBe("Seconds per success");
    },
  );

  test.each([1280, PHONE])("at %i px, the optimize page's figures agree, and it explains them", async (width) => {
    const page = await open(pages.optimize, { width });
    const text = await page.locator("body").innerText();
    expect(text.match(/9\d\.\d+% to 100%/g)).toEqual(["95.0% to 100%"]);
    expect(text).toMatch(/bare\s+3\/4\s+75\.0%\s+75\.0%.*optimized\s+4\/4\s+100%\s+100%.*\+25\.0.*\+25\.0/s);
    expect(text).toMatch(/counter:3b answers count.*A tie goes to code.*Provenance.*sha256:c0ffee/s);
    expect(text).not.toContain("cheapest");
    // Under a step's heading come its reason, what its mitigations mean, its race and its table.
    expect(await page.locator("h3 + p + ul + figure:has(+ .scrolls) strong").allInnerTexts()).toEqual([
      "The race at count",
    ]);
  });

  test.each([
    ["optimize", "The race at count", "split,example,constrain (8 examples)"],
    ["study", "Every cell", "smollm2:1.7b (example,constrain,code)"],
    ["study", "How the failure classes differ", "smollm2:1.7b (example,constrain,code)"],
  ])("on a phone, the %s page's chart '%s' has a wide plot and whole names", async (name, title, row) => {
    const page = await open(pages[name], { width: PHONE });
    const chart = page.locator("figure", { hasText: title }).locator(".narrow");
    const [plot] = await boxesOf(chart.locator(".root > g > .background"));
    expect(plot.width).toBeGreaterThan(0.7 * PHONE);
    expect(await chart.locator("text").allTextContents()).toContain(row);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE);
  });

  test.each([
    [1280, ".wide"],
    [PHONE, ".narrow"],
  ])("at %i px, a frontier has every cell, and each label stands by its own point", async (width, layout) => {
    const page = await open(pages.study, { width });
    const chart = page.locator("figure", { hasText: "Success against time" }).first().locator(layout);
    expect(await chart.locator('[aria-label^="cell: "]').count()).toBe(7);
    const labels = await boxesOf(chart.locator(".role-mark text"));
    expect(labels.map(({ text }) => text)).toEqual(["1"]);
    for (const label of labels) {
      const [point] = await boxesOf(chart.locator(`[aria-label^="cell: ${label.text}. "]`));
      expect(Math.hypot(label.x - point.x, label.y - point.y)).toBeLessThan(25);
    }
  });
});
