import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished } from "vitest";
import { chromiumPath, firefoxPath } from "./announce-skips.js";

const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  // Its colour scheme cannot be set for one page, so it is always dark.
  "layout.css.prefers-color-scheme.content-override": 0,
  // A test follows more links in ten seconds than a person could.
  "dom.navigation.navigationRateLimit.count": 0,
};

/**
 * Neither can look up a host. Firefox is the system's own, driven through WebDriver BiDi. From 1.65 on, Playwright sends
 * it a command that Firefox ESR does not know, which is why package.json holds that at 1.64.
 */
const BROWSERS = {
  Chromium:
    chromiumPath &&
    (() => {
      const args = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-component-update", "--disable-quic"];
      // A machine without a GPU would emulate one, which is slower than drawing without.
      return chromium.launch({ executablePath: chromiumPath, args: [...args, "--disable-gpu"] });
    }),
  Firefox:
    firefoxPath &&
    (() =>
      firefox.launch({
        channel: "moz-firefox",
        executablePath: firefoxPath,
        firefoxUserPrefs: FIREFOX_PREFERENCES,
      })),
};

/** Notes each error and message of a page, and each request for anything but the file that `address()` gives. */
function watch(page, address) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] === address() || faults.push(request.url()));
  return faults;
}

/**
 * For what can differ by browser: keys, the pointer, focus, history and layout. The tests are declared once for each.
 * Their `open` gives a new page, and fails the test on any error or request.
 */
export function inEachBrowser(declare) {
  for (const [name, launch] of Object.entries(BROWSERS)) {
    describe.skipIf(!launch)(`in ${name}`, () => {
      let browser: Awaited<ReturnType<typeof chromium.launch>>;
      beforeAll(async () => {
        browser = await launch();
      }, 120_000);
      afterAll(() => browser.close());

      declare(async (path, { hash = "", width = 1280, isDark = false } = {}) => {
        const page = await browser.newPage({
          viewport: { width, height: 900 },
          ...(name === "Chromium" && isDark && { colorScheme: "dark" }),
        });
        const address = pathToFileURL(path).href;
        const faults = watch(page, () => address);
        onTestFinished(async () => {
          await page.close();
          expect(faults).toEqual([]);
        });
        await page.goto(address + hash);
        return page;
      });
    });
  }
}

/** For all else, since a new page is slow to open. The tests share one tab, and each `open` loads its page afresh there. */
export function inOneTab(declare) {
  describe.skipIf(!BROWSERS.Chromium)("in Chromium", () => {
    let browser: Awaited<ReturnType<typeof chromium.launch>>;
    let page: Awaited<ReturnType<typeof browser.newPage>>;
    let faults: string[];
    let address: string;
    beforeAll(async () => {
      browser = await BROWSERS.Chromium();
      page = await browser.newPage();
      faults = watch(page, () => address);
    });
    afterEach(() => expect(faults.splice(0)).toEqual([]));
    afterAll(() => browser.close());

    declare(async (path, { hash = "", width = 1280 } = {}) => {
      await page.goto("about:blank");
      await page.setViewportSize({ width, height: 800 });
      address = pathToFileURL(path).href;
      await page.goto(address + hash);
      return page;
    });
  });
}

export const eventually = (read) => expect.poll(read, { timeout: 30_000 });

export const rowsOf = (page, selector) =>
  page
    .locator(`${selector} tbody tr`)
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
