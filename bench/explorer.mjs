import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { milliseconds, race, scratch } from "./timing.mjs";

const FAULTS = ["--inject", "extract_items=format_error@0.2", "--inject", "sum_categories=wrong_value@0.3"];
const SIZES = [16, 1000];

/** How long a page takes to draw its grid, and its slowest answer to a letter of a search, up to the next frame. */
export async function explorer(builds) {
  const folders = new Map(builds.map((build) => [build, scratch()]));
  for (const [{ main }, folder] of folders) {
    for (const docs of SIZES) {
      const args = ["run", "--mock", "--docs", String(docs), ...FAULTS, "--out", `${docs}.jsonl`, "--html"];
      execFileSync(process.execPath, [main, ...args], { cwd: folder, stdio: "ignore" });
    }
  }
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
  const timing = (work) => (docs) => async (build) => {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(join(folders.get(build), `${docs}.html`)).href);
    const seconds = (await page.evaluate(work)) / 1000;
    await page.close();
    return { seconds };
  };
  const opening = timing(async () => {
    while (!document.querySelector("#grid a")) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now();
  });
  // `letters` is the range of letters to time, as the arguments of `slice`.
  const typing = (letters) =>
    timing(`(async () => {
      const box = document.querySelector('[name="q"]');
      const times = [];
      for (const letter of "guesthouse") {
        const started = performance.now();
        const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(document.querySelector("#count"), { childList: true }));
        box.value += letter;
        box.dispatchEvent(new Event("input", { bubbles: true }));
        await drawn;
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        times.push(performance.now() - started);
      }
      return Math.max(...times.slice(${letters}));
    })()`);
  const actions = { opening, "the first letter": typing("0, 1"), "a later letter": typing("1") };
  const lines = ["(target: opens in about a second)"];
  for (const [what, time] of Object.entries(actions)) {
    for (const docs of SIZES) {
      const { results } = await race(5, builds, time(docs));
      lines.push(
        ...results.map(({ name, seconds }) => `${name}: ${what}, ${docs} documents: ${milliseconds(seconds)}`),
      );
    }
  }
  await browser.close();
  return lines;
}
