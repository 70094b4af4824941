// From a count, a filter or a word to its documents, and back. The pages are of published runs, whose faults are real.
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, inEachBrowser, inOneTab, rowsOf } from "../helpers/browser.js";
import { cliIn, ROOT, recordsOf, withCharts } from "../helpers/cli.js";

const dir = mkdtempSync(join(tmpdir(), "chaingrade-"));
const at = (name) => join(dir, name);
const LOGS = {
  bare: "none",
  verify: "verify",
  mix: "example+constrain+code",
  lessons: "lessons_14c57a",
  guard: "guard",
};

beforeAll(async () => {
  for (const [name, log] of Object.entries(LOGS)) {
    copyFileSync(join(ROOT, `runs/published/smollm2-1.7b_${log}.jsonl`), at(`${name}.jsonl`));
  }
  const faults = "--inject extract_items=format_error@0.3 --inject sum_categories=wrong_value@0.3";
  const run = async (command) => expect(await cliIn(dir, command), command).toMatchObject({ code: 0 });
  await run(`run --mock --docs 450 ${faults} --out long.jsonl --html`);
  // One cell has more documents than the study ranks it on.
  await run(`study --mock --docs 16 ${faults} --mitigation retry --out study`);
  withCharts();
  for (const command of [
    ...["bare", "verify", "mix", "guard"].map((name) => `report ${name}.jsonl --html`),
    "compare bare.jsonl verify.jsonl mix.jsonl lessons.jsonl --html --out compared",
    `study --mock --docs 8 ${faults} --mitigation none --mitigation retry --mitigation constrain,code --out study --html`,
    "demo --docs 2 --html --out demo",
  ]) {
    await run(command);
  }
}, 300_000);
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const status = (page) => page.locator("#count").innerText();
const hash = (page) => page.evaluate(() => location.hash);
const listed = (page) => page.locator('#grid [scope="rowgroup"]').allTextContents();
const choose = (page, name, value) => page.locator(`select[name="${name}"]`).selectOption(value);
const history = (page, move) => page.evaluate((by) => window.history.go(by), move);

/** Follows each linked count of the page, and gives what it said beside the documents and steps that it led to. */
const followCounts = (page) =>
  page.evaluate(async () => {
    const found = [];
    const counts = [
      ...document.querySelectorAll("main a:not(#grid a, #count a, .narrow a, li > a:last-child)"),
    ].flatMap((link) => {
      const point = link.querySelector("[aria-label]")?.getAttribute("aria-label");
      const [, said] =
        (point ? /(?:count|lost): (\d+)/.exec(point) : /^(\d+)(?:$|\/| [a-z])/.exec(link.textContent)) ?? [];
      return said
        ? [{ link, said: Number(said), to: link.getAttribute("href") ?? link.getAttribute("xlink:href") }]
        : [];
    });
    for (const { said, to, link } of counts) {
      link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
      await new Promise((resolve) => setTimeout(resolve));
      const [, documents, steps] = /^(\d+) of \d+ \w+(?:, with (\d+))?/.exec(
        document.querySelector("#count").textContent,
      );
      found.push({ to, said, shown: Number(steps ?? documents), isKnown: document.querySelector("#notice").hidden });
    }
    return found;
  });

async function expectTrueCounts(page) {
  const found = await followCounts(page);
  expect(found.length).toBeGreaterThan(3);
  expect(found.filter(({ said, shown, isKnown }) => said !== shown || !isKnown)).toEqual([]);
}

inEachBrowser((open) => {
  test("every count on a study's page leads to just that many", async () =>
    expectTrueCounts(await open(at("study/study.html"))));

  test("a count in a table, and a bar by mouse or keyboard, list their documents", async () => {
    const page = await open(at("mix.html"));
    const wanted = recordsOf(at("mix.jsonl"))
      .filter(
        ({ step, attempts }) =>
          step === "extract_items" && attempts?.at(-1).differences?.some(({ reason }) => reason === "wrong_amount"),
      )
      .map(({ document }) => String(document));
    expect(wanted).toHaveLength(10);
    await page.locator('td > a[href*="reason=wrong_amount"]').last().click();
    await eventually(() => listed(page)).toEqual(wanted);
    expect(
      await page.evaluate(() => Math.abs(document.querySelector("#documents").getBoundingClientRect().top)),
    ).toBeLessThan(20);

    await page.locator("#grid .hit").first().click();
    await page.getByText("Next", { exact: true }).click();
    await eventually(() => page.locator("dialog h2").innerText()).toBe(`Document ${wanted[1]}: extract_items`);
    await page.keyboard.press("Escape");
    await eventually(() => hash(page)).not.toContain("doc=");

    await page.locator('.wide [aria-label="of: extract_items · outcome: wrong value · count: 18"]').click();
    await eventually(() => status(page)).toMatch(/^18 of 40/);
    await page.locator("figure").first().focus();
    await page.mouse.move(0, 0);
    for (const key of ["Escape", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await eventually(() => hash(page)).toBe("#run=1&outcome=success&at=extract_dates");
  });

  test("a chart keeps the keyboard's point when the page scrolls under the pointer, or the pointer leaves", async () => {
    const page = await open(at("mix.html"));
    const tip = () => page.locator("#tooltip:visible").allInnerTexts();
    const bar = page.locator('.wide [aria-label="of: extract_items · outcome: wrong value · count: 18"]');
    const isHovered = () => bar.evaluate((element) => element.matches(":hover"));
    await page.locator("figure").first().focus();
    await bar.hover();
    await eventually(tip).toEqual([expect.stringContaining("count: 18")]);
    for (const key of ["Escape", "ArrowRight"]) await page.keyboard.press(key);
    for (const [move, endsOnBar] of [
      [() => page.evaluate(() => scrollBy(0, 100)), false],
      [() => page.evaluate(() => scrollBy(0, -100)), true],
      [() => page.mouse.move(1, 1), false],
    ]) {
      await move();
      await eventually(isHovered).toBe(endsOnBar);
      expect(await tip()).toEqual([expect.stringContaining("of: extract_dates\noutcome: right")]);
    }
    await bar.hover();
    await eventually(tip).toEqual([expect.stringContaining("count: 18")]);
    await page.mouse.move(1, 1);
    await eventually(tip).toEqual([]);
  });

  test("a search covers documents, prompts and replies, and marks what it found", async () => {
    const page = await open(at("bare.html"));
    const records = recordsOf(at("bare.jsonl"));
    const holding = (textOf) =>
      [
        ...new Set(
          records
            .filter((record) => /guesthouse stay/i.test(textOf(record) ?? ""))
            .map(({ id, document }) => id ?? document),
        ),
      ]
        .sort((a, b) => a - b)
        .map(String);
    await page.locator('[name="q"]').pressSequentially("gUesthouse  stay");
    await eventually(() => listed(page)).toEqual(holding(({ text, reply }) => text ?? reply?.text));
    await choose(page, "in", "reply");
    await eventually(() => listed(page)).toEqual(holding(({ reply }) => reply?.text));
    await page.getByLabel("Document 9, extract_items").click();
    await eventually(() => page.locator("dialog .found").first().innerText()).toBe("Guesthouse stay");
    await page.keyboard.press("Escape");
    await eventually(() => hash(page)).not.toContain("doc=");

    await page.locator('[name="q"]').fill("no VOIDED line");
    await eventually(() => status(page)).toMatch(/^0 of 16.*Without “Search in: replies”, 16 documents would match/);
    await choose(page, "in", "prompt");
    await eventually(() => status(page)).toBe("16 of 16 documents, with 16 matching steps.");
    await page.locator('[name="q"]').fill(".*");
    await eventually(() => status(page)).toMatch(/^0 of 16/);
  });

  test("Back and Forward go through the views, and a closed cell leaves no entry", async () => {
    const page = await open(at("bare.html"));
    await choose(page, "outcome", "format_error");
    await choose(page, "at", "categorize");
    await page.locator('[name="q"]').pressSequentially("item");
    await eventually(() => hash(page)).toContain("q=item");
    for (const cell of [0, 1, 2]) {
      await page.locator("#grid a").nth(cell).click();
      await page.locator("dialog .steps a").last().click();
      await page.getByText("Close").click();
      await eventually(() => hash(page)).not.toContain("doc=");
    }
    const filters = () =>
      Promise.all(["outcome", "at", "q"].map((name) => page.locator(`[name="${name}"]`).inputValue()));
    for (const [move, expected] of [
      [-1, ["format_error", "categorize", ""]],
      [-1, ["format_error", "", ""]],
      [-1, ["", "", ""]],
      [2, ["format_error", "categorize", ""]],
    ]) {
      await history(page, move);
      await eventually(filters).toEqual(expected);
    }
    await eventually(() => status(page)).toMatch(/^3 of 16/);
    await page.locator("#grid a").first().click();
    await page.locator("dialog[open]").waitFor();
    await history(page, -1);
    await eventually(() => page.locator("dialog[open]").count()).toBe(0);
  });

  test("side by side, a closed cell gives the focus back to its own run", async () => {
    const page = await open(at("compared.html"));
    const cell = page.getByLabel("Document 1, extract_dates").nth(1);
    await cell.press("Enter");
    await page.locator("dialog[open]").waitFor();
    await page.keyboard.press("Escape");
    await eventually(() => hash(page)).not.toContain("doc=");
    await eventually(() => cell.evaluate((element) => element === document.activeElement)).toBe(true);
  });

  test("typing in a list goes on to the choice that is meant", async () => {
    const page = await open(at("bare.html"));
    await page.locator('[name="outcome"]').pressSequentially("wrong", { delay: 30 });
    await eventually(() => hash(page)).toContain("outcome=wrong_value");
  });

  test("a long grid starts at its first match, and a link past its end finds its row", async () => {
    const page = await open(at("long.html"), { hash: "#doc=333&step=categorize" });
    await page.locator("dialog[open]").waitFor();
    await page.keyboard.press("Escape");
    await eventually(() => page.evaluate(() => document.activeElement.ariaLabel)).toMatch(/^Document 333, categorize/);
    const scrolled = () => page.locator("#grid").evaluate(({ scrollTop }) => scrollTop);
    expect(await scrolled()).toBeGreaterThan(5000);
    await choose(page, "result", "failed");
    await eventually(scrolled).toBe(0);
  });

  test("a drag that ends outside a cell keeps it open, and a click there closes it", async () => {
    const page = await open(at("bare.html"), { hash: "#doc=9&step=extract_items" });
    const { x, y } = await page.locator("dialog td").first().boundingBox();
    await page.mouse.move(x + 15, y + 15);
    await page.mouse.down();
    await page.mouse.move(5, y + 80, { steps: 3 });
    await page.mouse.up();
    expect(await page.locator("dialog[open]").count()).toBe(1);
    expect(await page.evaluate(() => getSelection().isCollapsed)).toBe(false);
    await page.mouse.click(5, 5);
    await eventually(() => page.locator("dialog[open]").count()).toBe(0);
  });

  test("on a phone the difference is in sight and marked, and a wide table says that it scrolls", async () => {
    const page = await open(at("bare.html"), { hash: "#doc=9&step=extract_items", width: 390 });
    await eventually(() => page.locator("dialog mark.given").first().innerText()).toBe(": 109.30 EUR");
    expect(await page.locator("dialog .overflows").count()).toBe(0);
    expect(await page.locator("dialog td", { hasText: '"Team dinner: 109.30 EUR"' }).count()).toBe(1);
    const study = await open(at("study/study.html"), { width: 390 });
    expect(await study.locator(".scrolls").first().getAttribute("class")).toContain("overflows");
  });
});

inOneTab((open) => {
  test.each(["bare", "verify", "guard", "mix", "compared", "demo/agent", "demo/optimized"])(
    "every count on the page %s leads to just that many",
    async (name) => expectTrueCounts(await open(at(`${name}.html`))),
  );

  test("like failures are grouped, the most frequent first", async () => {
    const groups = await rowsOf(await open(at("bare.html")), "#groups");
    expect(groups[0].slice(0, 3)).toEqual(["16", "convert_amounts", "wrong value (wrong_amount)"]);
    const times = groups.map(([count]) => Number(count));
    // Of the 85 failures, one has two kinds of mistake.
    expect(times).toEqual(times.toSorted((a, b) => b - a));
    expect(times.reduce((a, b) => a + b)).toBe(86);
  });

  test("side by side, the filters hold in one run, and wins are apart from losses", async () => {
    const page = await open(at("compared.html"), { hash: "#run=1&beside=3" });
    // Only the mix fails silently, and only the baseline has format errors.
    await choose(page, "result", "silent");
    await eventually(() => status(page)).toMatch(/^20 of 40/);
    await choose(page, "outcome", "format_error");
    await eventually(() => status(page)).toMatch(/^0 of 40.*Without “Documents that: failed silently”/);
    await page.getByText("Clear filters").click();
    for (const [name, value, words] of [
      ["result", "won", /^8 of/],
      ["result", "lost", /^0 of/],
      ["result", "passed", /^20 of/],
      ["side", "A", /^0 of/],
      ["result", "", /^16 of/],
      ["beside", "2", /^16 of 16/],
      ["side", "", /^16 of 16/],
      ["change", "broke", /with 7 matching/],
      ["change", "", /^16 of 16 documents\./],
      ["event", "verify.broke", /with 5 matching/],
      ["reason", "invalid_json", /with [1-4] matching/],
    ]) {
      await choose(page, name, value);
      await eventually(() => status(page)).toMatch(words);
    }
  });

  test("an attempt shows its outcome, and that the verifier failed a right one", async () => {
    const page = await open(at("verify.html"), { hash: "#doc=2&step=extract_items" });
    await eventually(() => page.locator("dialog").innerText()).toMatch(
      /Answered \(attempt 1\), success:.*verdict: fail, although the answer was right.*Answered \(attempt 2\), format_error/s,
    );
  });

  test("an address that names nothing here says so", async () => {
    for (const part of ["at=nope", "doc=99", "run=7", "outcome=constructor"]) {
      const page = await open(at("bare.html"), { hash: `#${part}` });
      await eventually(() => page.locator("#notice:visible").allInnerTexts()).toEqual([expect.stringContaining(part)]);
      expect(await status(page)).toBe("16 of 16 documents.");
    }
  });

  test("a study opens on its winner, and a row leads to its run", async () => {
    const page = await open(at("study/study.html"));
    const shown = () => page.locator('[name="run"] :checked').textContent();
    expect(await shown()).toBe("mock (constrain,code)");
    await page.getByRole("link", { name: "mock (baseline)" }).first().click();
    await eventually(shown).toBe("mock (baseline)");
  });

  test("an agent's try is a timeline, with the replay that proved the blame", async () => {
    const page = await open(at("demo/agent.html"));
    await page.locator('#grid .blamed[aria-label*="total"]').first().click();
    await eventually(() => page.locator(".timeline a").allInnerTexts()).toEqual(["1. triage", "2. total"]);
    expect(await page.locator(".replays li").allInnerTexts()).toEqual([
      "With right replies at every labelled step, it passed.",
      expect.stringMatching(/own replies at triage and total, it failed: .* This proves that total lost the document/),
    ]);
  });

  test("the page of optimize shows each race, document by document", async () => {
    const page = await open(at("demo/optimized.html"));
    const race = page.locator("figure", { hasText: "The race at extract_items" }).locator(".wide");
    expect(await race.locator('[aria-label^="option: Wins: constrain"][aria-label$="kept"]').count()).toBe(60);
    expect(await race.locator('[aria-label^="option: none"][aria-label$="lost by a stop"]').count()).toBe(1);
  });
});
