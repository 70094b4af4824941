// What a reader of the explorer relies on: whole counts, an exact search, a true history, and cells that explain themselves.
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { defineChain, run, z } from "../../src/index.js";
import { eventually, inOneTab, rowsOf } from "../helpers/browser.js";
import { cliIn, ROOT } from "../helpers/cli.js";
import { shopAgent, shopModel, tickets } from "../helpers/shop.js";

const dir = mkdtempSync(join(tmpdir(), "chaingrade-"));
const at = (name) => join(dir, name);
const PHONE = 390;

/** The second step has no label to stand in for the first, so a stop there skips it. */
const claims = defineChain({
  name: "claims",
  expect: ({ hours }) => ({ fee: 3 * hours }),
})
  .step({
    name: "read",
    input: (text) => text,
    instructions: `Read the hours.${"\nTake care.".repeat(60)}`,
    schema: z.object({ hours: z.number() }),
  })
  .step({
    name: "charge",
    input: (_text, answers) => answers.read,
    instructions: "Charge 3 an hour.",
    schema: z.object({ fee: z.number() }),
    expect: ({ hours }) => ({ fee: 3 * hours }),
    compare: (given, expected) =>
      given.fee === expected.fee ? [] : [{ field: "fee", expected, given, reason: "missing_field" }],
  });

const CLAIMS = "id,text,hours\nT-104,Ada Quill parked 2 hours,2\n1,Bo Reed parked 3 hours,3\nT-9,Cy,4\nT-7,Di,5\n";
const claimsModel = {
  name: "clerk",
  async chat({ tag: { document, step } }) {
    const replies = [
      { read: '{"hours":2}', charge: '{"fee":6}' },
      { read: "", charge: "" },
      { read: '{"hours":4}', charge: '{"fee":1}' },
      { read: '{"hours":5}', charge: "{}" },
    ];
    return { text: replies[document - 1][step], seconds: 1 };
  },
};

/** On the first ticket a right reply comes in a fence. On the others, the items get a wrong verdict or none. */
const shopReplies = ({ step, right, wrong, request: { tag, messages } }) => {
  if (tag.document === 1) return step === "triage" ? `\`\`\`json\n${right}\n\`\`\`` : undefined;
  if (step === "eligible") return messages.at(-1).content.includes("opened") ? "Perhaps" : wrong;
  return undefined;
};

beforeAll(async () => {
  for (const [name, log] of Object.entries({ mix: "example+constrain+code", bare: "none" })) {
    copyFileSync(join(ROOT, `runs/published/smollm2-1.7b_${log}.jsonl`), at(`${name}.jsonl`));
  }
  writeFileSync(at("claims.csv"), CLAIMS);
  await run({ chain: claims, model: claimsModel, documents: at("claims.csv"), out: at("claims.jsonl") });
  await run({ agent: shopAgent({ docs: 7 }), model: shopModel(shopReplies), docs: 7, out: at("shop.jsonl") });
  const commands = ["compare mix.jsonl bare.jsonl --out both", "report claims.jsonl", "report shop.jsonl"];
  for (const command of commands) expect(await cliIn(dir, `${command} --html`), command).toMatchObject({ code: 0 });
});
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const listed = (page) => page.locator('#grid [scope="rowgroup"]').allTextContents();
const status = (page) => page.locator("#count").innerText();
const list = (page, name) => page.locator(`select[name="${name}"]`);
const cellText = (page) => page.locator("dialog[open]").innerText();

async function search(page, words, scope = "") {
  await list(page, "in").selectOption(scope);
  await page.locator('[name="q"]').fill(words);
}

/** Whether an element starts in the upper part of the open cell, and not under its header. */
const isAtTop = (locator) =>
  locator.evaluate((element) => {
    const below =
      element.getBoundingClientRect().top - document.querySelector("dialog header").getBoundingClientRect().bottom;
    return below > -1 && below < 100;
  });

inOneTab((open) => {
  describe("reasons", () => {
    test.each([1280, PHONE])("a cell with two kinds of mistake is found under each, at %i px", async (width) => {
      const page = await open(at("both.html"), { hash: "#run=1&beside=0", width });
      const documents = ["1", "3", "9", "11", "12", "18", "24", "40"];
      await list(page, "reason").selectOption("wrong_currency");
      await eventually(() => listed(page)).toEqual(documents);
      expect(await page.getByLabel("wrong value (wrong_amount, wrong_currency").count()).toBeGreaterThan(0);

      await page.getByText("Clear filters").click();
      expect(await page.locator("#groups").innerText()).toContain("can add up to more than");
      const group = page.locator("#groups tr", { hasText: "wrong_currency" });
      expect(await group.innerText()).toMatch(/^8\s.*\.currency/s);
      await group.getByRole("link").first().click();
      await eventually(() => listed(page)).toEqual(documents);
    });

    test("one reason in two classes of failure is counted apart", async () => {
      const page = await open(at("claims.html"));
      for (const [outcome, id] of Object.entries({ "wrong value": "T-9", "format error": "T-7" })) {
        const links = page.locator("#groups tr", { hasText: `${outcome} (missing_field)` }).getByRole("link");
        expect(await links.count()).toBeGreaterThan(0);
        for (const link of await links.all()) {
          await link.click();
          await eventually(() => listed(page)).toEqual([id]);
        }
      }
    });

    test("an agent's step counts under the reason of each of its calls, and a count of calls lists that many", async () => {
      const page = await open(at("shop.html"));
      // Each sealed item gets a wrong value, even on a ticket where an opened one makes the step a format error.
      const refunds = tickets(7).filter(({ truth }, index) => index > 0 && truth.intent === "refund");
      const sealed = refunds.map(({ text }) => text.split("sealed").length - 1).filter((items) => items > 0);
      const calls = sealed.reduce((a, b) => a + b);
      const link = page.locator("#groups tr", { hasText: "wrong_field" }).getByRole("link").first();
      expect(await link.innerText()).toBe(String(sealed.length));
      await link.click();
      await eventually(() => listed(page)).toHaveLength(sealed.length);
      expect(await page.locator("#grid .hit.format_error").count()).toBeGreaterThan(0);

      await page.locator('td > a[href*="event=call.wrong_value"]', { hasText: String(calls) }).click();
      await eventually(() => status(page)).toContain(`with ${calls} matching calls in ${sealed.length} steps`);
    });
  });

  describe("search", () => {
    test("in prompts it finds the document's own text, and nothing that only the page adds", async () => {
      const page = await open(at("claims.html"));
      await search(page, "ada quill", "prompt");
      await eventually(() => listed(page)).toEqual(["T-104"]);
      for (const [words, scope] of [
        ["(the document)", "prompt"],
        ["[user]", "prompt"],
        ["(empty)", "reply"],
      ]) {
        await search(page, words, scope);
        await eventually(() => status(page)).toMatch(/^0 of 4/);
      }
    });

    test("a document is found by its id, in the box and in the address", async () => {
      const page = await open(at("claims.html"));
      await search(page, "t-104");
      await eventually(() => listed(page)).toEqual(["T-104"]);
      await page.locator("#grid a").first().click();
      await eventually(() => page.url()).toContain("doc=T-104");
      // The document with the id 1 is the second, and the first has the number 1.
      for (const id of ["T-9", "1"]) {
        await open(at("claims.html"), { hash: `#doc=${id}` });
        await eventually(() => cellText(page)).toContain(`Document ${id}: `);
      }
    });

    test("in replies it marks and opens on the reply, although the prompt has the word too", async () => {
      const page = await open(at("claims.html"), { width: PHONE });
      await search(page, "hours", "reply");
      await page.locator("#grid .hit").first().click();
      await eventually(() => page.locator("dialog pre:has(.found)").allInnerTexts()).toEqual(['{"hours":2}']);
      const { y } = await page.locator("dialog .found").boundingBox();
      expect(y).toBeGreaterThan(100);
      expect(y).toBeLessThan(780);
    });
  });

  describe("filters", () => {
    test("a step with any outcome lists every document that reached it, and a word only narrows that", async () => {
      const page = await open(at("both.html"), { hash: "#run=1&beside=0" });
      await list(page, "at").selectOption("extract_items");
      await eventually(() => status(page)).toMatch(/^40 of 40/);
      expect(await list(page, "outcome").inputValue()).toBe("");
      await list(page, "outcome").selectOption("failed");
      await eventually(() => status(page)).toMatch(/^18 of 40/);
      await search(page, "items");
      await eventually(() => page.url()).toContain("q=items");
      expect(await status(page)).toMatch(/^18 of 40/);
    });

    test("Back passes over the choices that the arrow keys went through, and stops at each that was picked", async () => {
      const page = await open(at("claims.html"));
      const outcome = list(page, "outcome");
      await page.clock.install();
      for (const _press of [1, 2, 3]) {
        await outcome.press("ArrowDown");
        await page.clock.fastForward(5000);
      }
      await eventually(() => page.url()).toContain("outcome=format_error");
      await page.goBack();
      await eventually(() => outcome.inputValue()).toBe("");

      for (const value of ["success", "wrong_value"]) await outcome.selectOption(value);
      await page.goBack();
      await eventually(() => outcome.inputValue()).toBe("success");
    });

    test("after a shared link, in a new tab or in this one, Tab goes on from the documents", async () => {
      const page = await open(at("claims.html"), { hash: "#result=failed" });
      for (const next of ["#result=passed", undefined]) {
        await page.locator("#documents:focus").waitFor();
        await page.keyboard.press("Tab");
        expect(await page.locator(":focus").getAttribute("name")).toBe("q");
        if (next) await page.goto(page.url().replace(/#.*/, next));
      }
    });
  });

  describe("an agent", () => {
    test("the page is named after it", async () => {
      expect(await (await open(at("shop.html"))).title()).toBe("chaingrade: shop on shop-model (baseline)");
    });

    test.each([1280, PHONE])("its calls read in order, and choosing one goes to it, at %i px", async (width) => {
      const page = await open(at("shop.html"), { hash: "#doc=2&step=triage", width });
      await page.locator(".timeline").waitFor();
      const calls = await page.locator(".timeline a").allInnerTexts();
      const headings = page.locator("dialog h3", { hasText: /^Call \d/ });
      const numbered = (await headings.allInnerTexts()).map((text) => text.replace(/^Call (\d+), (\w+).*/, "$1. $2"));
      expect(numbered).toEqual(calls);

      await page.locator(".timeline a").nth(2).click();
      await eventually(() => isAtTop(headings.nth(2))).toBe(true);
      await page.locator(".call:focus").getByText("Next call").click();
      await eventually(() => isAtTop(headings.nth(3))).toBe(true);
      await page.locator(".call:focus").getByText("All calls").click();
      await eventually(() => isAtTop(page.locator("dialog article"))).toBe(true);
    });

    test("a skipped step says why", async () => {
      for (const [name, hash, words] of [
        ["shop.html", "#doc=4&step=fee", /skipped: the agent gave its answer without a call that matches/],
        ["shop.html", "#doc=1&step=fee", /skipped: the agent made no call that matches.*not valid JSON/],
        ["claims.html", "#doc=1&step=charge", /skipped: the document was stopped at read/],
      ]) {
        const page = await open(at(name), { hash });
        await eventually(() => cellText(page)).toMatch(words);
      }
    });

    test("a right step that lost the document says how, in its cell and among what failed most", async () => {
      const page = await open(at("shop.html"), { hash: "#doc=1&step=triage" });
      await eventually(() => cellText(page)).toMatch(/lost the document.*text around the answer.*not valid JSON/);
      expect(await rowsOf(page, "#groups")).toContainEqual([
        "1",
        "triage",
        "right, but lost the document",
        "1",
        expect.stringContaining("text around the answer"),
      ]);
    });
  });

  test("on a phone, a comparison's cell opens on its own run, and stays there from step to step", async () => {
    const page = await open(at("both.html"), { width: PHONE });
    const second = page.locator("dialog article").nth(1);
    await page.getByLabel("Document 1, extract_items").nth(1).click();
    await eventually(() => isAtTop(second)).toBe(true);
    await second.getByLabel("categorize").click();
    await eventually(() => cellText(page)).toContain("Document 1: categorize");
    expect(await isAtTop(second)).toBe(true);
    await page.getByText("Next", { exact: true }).click();
    await eventually(() => cellText(page)).toContain("Document 2: categorize");
    expect(await isAtTop(second)).toBe(true);
  });
});
