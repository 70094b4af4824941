import { expect, onTestFinished, test, vi } from "vitest";
import { Progress } from "../../src/cli/progress.js";

test("says that it is waiting after a minute with no progress, and not once it has stopped", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines = [];
  vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line) > 0);
  const progress = new Progress();
  progress.update("run", 0, 2);
  vi.advanceTimersByTime(120_000);
  progress.stop();
  vi.advanceTimersByTime(120_000);
  expect(lines).toEqual(["", ", waiting for 60 s", ", waiting for 2 min"].map((wait) => `run: 0/2 steps${wait}\n`));
});

test("prints the end of a task once, however often it is told", () => {
  const lines = [];
  vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line) > 0);
  const progress = new Progress();
  for (const done of [0, 1, 2, 2, 2]) progress.update("run", done, 2);
  progress.stop();
  expect(lines).toEqual(["run: 0/2 steps\n", "run: 2/2 steps\n"]);
});
