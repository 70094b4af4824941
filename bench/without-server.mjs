import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { milliseconds, PRINT_PEAK, peakMegabytes, race, scratch, timeNode } from "./timing.mjs";

export async function startup(builds) {
  const empty = () => timeNode(["-e", ""]);
  const { base, results } = await race(31, builds, ({ main }) => timeNode([main, "--help"]), empty);
  return [
    `an empty process takes ${milliseconds(base.seconds)} (target for --help: under 100 ms more)`,
    ...results.map(({ name, seconds }) => `${name}: --help takes ${milliseconds(seconds)}`),
  ];
}

const FAULTS = ["--inject", "extract_items=format_error@0.1", "--inject", "sum_categories=wrong_value@0.2"];

export async function scale(builds) {
  const lines = ["(target: time linear, peak under 300 MB)"];
  for (const docs of [1000, 10_000]) {
    const folders = new Map(builds.map((build) => [build, scratch()]));
    const measure = async (rounds, ...args) => {
      const time = (build) => timeNode(["--import", PRINT_PEAK, build.main, ...args], folders.get(build));
      for (const { name, seconds, stderr } of (await race(rounds, builds, time)).results) {
        const megabytes = peakMegabytes(stderr);
        lines.push(`${name}: ${args[0]} on ${docs} mock documents takes ${seconds.toFixed(1)} s, ${megabytes} MB`);
      }
    };
    await measure(1, "run", "--mock", "--docs", String(docs), ...FAULTS, "--out", "a.jsonl");
    await measure(3, "report", "a.jsonl");
  }
  return lines;
}

/** Times a small sample of a large data set, for which the whole file has to be read and checked. */
export async function rows(builds) {
  const lines = ["(target: time linear)"];
  for (const count of [10_000, 100_000]) {
    const file = join(scratch(), "d.csv");
    const row = (id) => `T-${id};"Café ${id}. ${"Some words. ".repeat(25)}";refund;${id % 900},50\n`;
    writeFileSync(file, `id;text;intent;refund\n${Array.from({ length: count }, (_, id) => row(id)).join("")}`);
    const { results } = await race(1, builds, ({ root, main }) => {
      const agent = join(root, "examples/agents/starter.ts");
      return timeNode([main, "run", "--mock", "--agent", agent, "--documents", file, "--sample", "10"], scratch());
    });
    lines.push(...results.map(({ name, seconds }) => `${name}: ${count} rows take ${seconds.toFixed(1)} s`));
  }
  return lines;
}
