import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const hasOllama = spawnSync("ollama", ["--help"]).status === 0;
/** A server with smollm2:360m, which scripts/with-ollama.sh started for the tests. */
export const modelHost = process.env.CHAINGRADE_TEST_HOST;
const onPath = (...names) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
export const chromiumPath = onPath("chromium", "chromium-browser", "google-chrome");
export const firefoxPath = onPath("firefox-esr", "firefox");

export const nginxPath = onPath("nginx");

export default function announceSkips() {
  const skipped = [
    !hasOllama && "the tests that drive real Ollama with scripted models: there is no `ollama` on the path",
    !modelHost && "the short chain on a real model: see CONTRIBUTING.md",
    !chromiumPath && "the tests of the HTML pages in Chromium: there is no `chromium` on the path",
    !firefoxPath && "the tests of the HTML pages in Firefox: there is no `firefox` on the path",
    !nginxPath && "the test of serve behind nginx: there is no `nginx` on the path",
    !process.env.CHAINGRADE_TEST_FRAMEWORKS && "the agents of the Python frameworks: see CONTRIBUTING.md",
  ].filter(Boolean);
  if (skipped.length > 0 && process.env.CHAINGRADE_NO_SKIPS) throw new Error(`Would skip ${skipped.join("; ")}`);
  return () => {
    for (const what of skipped) console.log(`Skipped ${what}`);
  };
}
