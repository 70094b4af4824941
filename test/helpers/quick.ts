import { TestRunner } from "vitest";

/** Skips the current test under `npm run test:quick`. Each helper that needs the build or a server calls it. */
export function notQuick() {
  if (import.meta.env.MODE === "quick") TestRunner.getCurrentTest().context.skip();
}
