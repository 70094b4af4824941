import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expenseChain, mock, run } from "../../src/index.js";
import { play, scripted } from "../helpers/agents.js";
import { eventually, inEachBrowser, inOneTab, rowsOf } from "../helpers/browser.js";
import { project, ROOT, withCharts } from "../helpers/cli.js";

/** A run of the mock, its summary and its page. */
async function explored(options, flags = "") {
  const folder = project();
  await run({ docs: 12, out: folder.path("a.jsonl"), ...options });
  const { json } = await folder.cli(`report a.jsonl --html --json${flags}`);
  return { ...folder, summary: json, file: folder.path("a.html") };
}

inEachBrowser((open) => {
  test("a failed cell shows its document, exchange and consequences, and can be linked to", async () => {
    const model = mock({ inject: ["convert_amounts=wrong_value"] });
    const { file, records } = await explored({ model, mitigation: "verify", docs: 2 });
    const logged = records("a.jsonl").filter(({ id, document }) => (id ?? document) === 2);
    const calls = logged.filter(({ type, step }) => type === "call" && step === "convert_amounts");
    const [difference] = logged.find(({ type, step }) => type === "step" && step === "convert_amounts").attempts[1]
      .differences;
    expect(calls.map(({ role }) => role)).toEqual(["worker", "verifier", "worker"]);

    const page = await open(file);
    await page.getByLabel("Document 2, convert_amounts: wrong value").click();
    const linked = await open(file, { hash: new URL(page.url()).hash });
    for (const view of [page, linked]) {
      await view.locator("dialog[open]").waitFor();
      const text = await view.locator("dialog").textContent();
      for (const part of [
        logged[0].text.trim(),
        calls[0].messages[0].content,
        calls[2].messages.at(-1).content,
        ...calls.map(({ reply }) => reply.text),
        `${difference.field}${difference.expected}${difference.given}`,
        "This step lost the document.",
      ]) {
        expect(text).toContain(part);
      }
      expect(text).toMatch(/request_ratessuccessrightconvert_amounts \(blamed\)wrong_valuewrong: /);
    }
  });

  test("it works by keyboard, and a chart's points have tooltips", async () => {
    withCharts();
    const { file, summary } = await explored({ model: mock({ inject: ["extract_dates=wrong_value@0.5"] }) });
    const page = await open(file);
    await page.locator("figure").first().focus();
    await page.keyboard.press("ArrowRight");
    const tip = (outcome, count) => `of: extract_dates\noutcome: ${outcome}\ncount: ${count}`;
    expect(await page.locator("#tooltip").innerText()).toBe(tip("right", summary.steps[0].success));
    await page.locator('.wide [aria-label*="wrong value · count"]').hover();
    await eventually(() => page.locator("#tooltip").innerText()).toBe(tip("wrong value", summary.steps[0].wrong_value));

    await page.locator("#filters select:visible").last().focus();
    for (const key of ["Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await eventually(() => page.locator("dialog[open] h2").innerText()).toBe("Document 2: categorize");
    await page.keyboard.press("Escape");
    await eventually(() => page.evaluate(() => location.hash)).not.toContain("doc=");
    expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Document 2, categorize: right");
  });

  test("a model's text stays text", async () => {
    withCharts();
    const reply = `</script><script>document.title="owned"</script><img src=x onerror="document.title='owned'"><!-- &amp; </pre><b>`;
    const name = `"><img src=y></title></script>`;
    const model = { ...scripted({ extract_items: () => reply }), name };
    const { file } = await explored({ model, docs: 1 });
    const page = await open(file);
    await page.getByLabel("extract_items: format error").click();
    await page.locator("dialog[open]").waitFor();
    expect(await page.locator("dialog pre").allTextContents()).toContain(reply);
    expect(await page.locator("main > pre").allTextContents()).toContain(reply);
    expect(await page.title()).toBe(`chaingrade: ${name} (baseline)`);
    expect(await page.locator("img, b").count()).toBe(0);
    expect(await page.locator("script").count()).toBe(2);
  });

  test("a phone wraps expected and given between their values, not inside an amount", async () => {
    const { file } = await explored({ model: mock(), docs: 1 });
    const page = await open(file, { hash: "#doc=1&step=extract_items" });
    await page.setViewportSize({ width: 390, height: 800 });
    await page.locator(".contrast pre").first().waitFor();
    const linesPerAmount = await page.locator(".contrast pre").evaluateAll((cells) =>
      cells.flatMap(({ firstChild: text }) =>
        [...text.data.matchAll(/[\d.]{2,}/g)].map(({ index, 0: amount }) => {
          const range = new Range();
          range.setStart(text, index);
          range.setEnd(text, index + amount.length);
          return range.getClientRects().length;
        }),
      ),
    );
    expect([...new Set(linesPerAmount)]).toEqual([1]);
  });

  test("both pages fit a phone, and follow a dark scheme", async () => {
    withCharts();
    const { file } = await explored({ model: mock({ inject: ["categorize=wrong_value@0.5"] }) });
    for (const path of [file, join(ROOT, "docs/calculator.html")]) {
      const page = await open(path, { width: 360, isDark: true });
      const { overflow, ground, ink } = await page.evaluate(() => ({
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        ground: getComputedStyle(document.body).backgroundColor,
        ink: getComputedStyle(document.querySelector("figure text")).fill,
      }));
      const lightness = (colour) => Number(/\d+/.exec(colour)[0]);
      expect(overflow).toBe(0);
      expect(lightness(ground)).toBeLessThan(64);
      expect(lightness(ink)).toBeGreaterThan(128);
    }
  });
});

inOneTab((open) => {
  test("the grid holds the summary's counts, and filters", async () => {
    const inject = ["extract_items=wrong_value@0.4", "categorize=format_error@0.3", "request_rates=tool_error@0.2"];
    const { file, summary } = await explored({ model: mock({ inject }), docs: 230 });
    const page = await open(file);
    expect(await page.locator("main").innerText()).toMatch(`${summary.endToEnd.passed} of 230 documents passed`);
    expect(await rowsOf(page, "#grid")).toHaveLength(200);
    await page.getByText("Show more").click();
    const rows = await rowsOf(page, "#grid");
    for (const [index, step] of summary.steps.entries()) {
      const marks = ["✓", "W", "F", "T"].map((mark) => rows.filter((row) => row[index + 1] === mark).length);
      expect(marks).toEqual([step.success, step.wrong_value, step.format_error, step.tool_error]);
    }

    const filtered = async (label, value, count) => {
      await page.getByLabel(label).selectOption(value);
      await eventually(() => page.locator("#grid tbody").count()).toBe(count);
    };
    await filtered("Documents that", "silent", summary.endToEnd.silent);
    await filtered("Documents that", "", 200);
    await filtered("With outcome", "format_error", summary.steps[2].format_error);
    await filtered("At step", "extract_items", 0);
    await filtered("With outcome", "blamed", summary.steps[1].blamed);
  });

  test("a step that is graded right and still loses the document says so", async () => {
    const { path, cli } = project();
    // An invented item names no line, so any category passes for it. As a meal it moves a flag.
    const first =
      (change) =>
      ({ right }) => ({ items: right.items.with(0, { ...right.items[0], ...change }) });
    const split = ({ right: { items } }) => ({
      items: [1, items[0].amount - 1]
        .map((amount) => ({ ...items[0], description: "A thing", amount }))
        .toReversed()
        .concat(items.slice(1)),
    });
    await play(
      { extract_items: split, categorize: first({ category: "meals" }) },
      { chain: expenseChain({ rates: { EUR: 1 }, limits: { meals: 100 } }), out: path("a.jsonl") },
    );
    await cli("report a.jsonl --html");
    const page = await open(path("a.html"), { hash: "#doc=1&step=categorize" });
    await eventually(() => page.locator("dialog").textContent()).toContain(
      "success. The document was lost here all the same",
    );
    const { stdout } = await cli("trace a.jsonl");
    expect(stdout).toMatch(/3\. categorize: success\s+The document was lost here all the same/);
    expect(stdout.match(/The document was|lost the document/g)).toHaveLength(1);
  });

  test("a lost document is unresolved, and a re-graded page forgives what its report does", async () => {
    const lost = await explored({ model: mock({ inject: ["categorize=infra_error"] }), docs: 1 });
    const page = await open(lost.file, { hash: "#doc=1&step=categorize" });
    expect(await rowsOf(page, "#grid")).toEqual([["1", "✓", "✓", "I", "", "", "", "", "", "unresolved"]]);
    await eventually(() => page.locator("dialog").textContent()).toContain("not the model's doing");

    const model = scripted({ final_summary: ({ right }) => ({ ...right, total_usd: right.total_usd + 0.02 }) });
    const { path, cli } = await explored({ model, docs: 1 });
    await cli("report a.jsonl --html --tolerance 5");
    for (const [name, words] of [
      ["a.html", /wrong_value.*This step lost the document/],
      ["a.tolerance-5.html", /^(?!.*wrong_value).*success. The document passed/s],
    ]) {
      const view = await open(path(name), { hash: "#doc=1&step=final_summary" });
      await eventually(() => view.locator("dialog").textContent()).toMatch(words);
    }
  });

  test("a comparison shows a flipped document in both runs, and a study has every cell", async () => {
    const { cli, path } = project();
    const { json: study } = await cli(
      "study --mock --docs 10 --inject categorize=format_error@0.5 --mitigation none --mitigation retry --html --json",
    );
    const logs = study.rankings[0].cells.map(({ log }) => log).reverse();
    const { json } = await cli(["compare", ...logs, "--html", "--out", "both.html", "--json"]);
    const flipped = json.pairs[0].flipped.map(({ document }) => String(document));
    expect(flipped.length).toBeGreaterThan(0);

    const page = await open(path("both.html"));
    await page.getByLabel("Documents that").selectOption("flipped");
    await eventually(() => page.locator('#grid [scope="rowgroup"]').allTextContents()).toEqual(flipped);
    await page.locator("#grid .blamed").first().click();
    await eventually(() => page.locator("article > h3:first-child").allTextContents()).toEqual([
      "mock (baseline): stopped",
      "mock (retry): passed",
    ]);
    const [left, right] = await Promise.all([0, 1].map((n) => page.locator("article").nth(n).boundingBox()));
    expect(right.y).toEqual(left.y);
    expect(right.x).toBeGreaterThan(left.x + left.width);

    const all = await open(path("runs/study.html"));
    await all.locator('[name="run"]').selectOption({ label: "mock (retry)" });
    await eventually(() => all.locator("#grid .passed").count()).toBe(json.runs[1].endToEnd.passed);
  });

  test("an audit's page has its chart, and no grid", async () => {
    withCharts();
    const { cli, path } = project();
    await cli("audit --mock --docs 2 --out a.jsonl");
    await cli("report a.jsonl --html");
    const page = await open(path("a.html"));
    expect(await page.locator("figure").count()).toBe(1);
    expect(await page.locator("#explorer").count()).toBe(0);
  });
});

test("a page never replaces a file of someone else's, and a study says so before it runs", async () => {
  const { cli, write, read, path } = project();
  write("runs/study.html", "<p>mine</p>");
  const refusal = { code: 2, stderr: expect.stringMatching(/study.html is not a chaingrade page/) };
  expect(await cli("study --mock --docs 1 --html")).toMatchObject(refusal);
  expect(read("runs/study.html")).toBe("<p>mine</p>");
  expect(existsSync(path("runs/mock_none.jsonl"))).toBe(false);
});
