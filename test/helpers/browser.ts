import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { chromiumPath } from "./announce-skips.js";

/** Starts Chromium for a file's tests. `open` gives a page with no network, and fails the test on any error or request. */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-component-update", "--disable-quic"];
    browser = await chromium.launch({ executablePath: chromiumPath, args });
  });
  afterAll(() => browser.close());

  return async function open(path, { hash = "", width = 1280, colorScheme = "light" } = {}) {
    const page = await browser.newPage({ viewport: { width, height: 900 }, colorScheme, offline: true });
    const address = pathToFileURL(path).href;
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.url() === address || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(address + hash);
    return page;
  };
}
