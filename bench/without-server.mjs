import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { here, MAIN, race, scratch, timeNode } from "./timing.mjs";

export async function startup() {
  const [empty, help] = await race(
    31,
    () => timeNode(["-e", ""]),
    () => timeNode([MAIN, "--help"]),
  );
  const ms = (seconds) => `${Math.round(seconds * 1000)} ms`;
  return `--help takes ${ms(help)}, an empty process ${ms(empty)}: ${ms(help - empty)} more (target: under 100 ms)`;
}

const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
const FAULTS = ["--inject", "extract_items=format_error@0.1", "--inject", "sum_categories=wrong_value@0.2"];

export async function scale() {
  const lines = [];
  for (const docs of [1000, 10_000]) {
    const folder = scratch();
    const measure = async (...args) => {
      const { seconds, stderr } = await timeNode(["--import", PRINT_PEAK, MAIN, ...args], folder);
      return `${args[0]} ${seconds.toFixed(1)} s, ${Math.round((Number(/peak (\d+)/.exec(stderr)[1]) * 1024) / 1e6)} MB`;
    };
    const run = await measure("run", "--mock", "--docs", String(docs), ...FAULTS, "--out", "a.jsonl");
    lines.push(`  ${docs} mock documents: ${run}; ${await measure("report", "a.jsonl")}`);
  }
  return `(target: time linear, peak under 300 MB)\n${lines.join("\n")}`;
}

/** Reading a data set, up to the limit on its rows, for a sample of it. */
export async function rows() {
  const lines = [];
  for (const count of [10_000, 100_000]) {
    const folder = scratch();
    const row = (id) => `T-${id};"Café ${id}. ${"Some words. ".repeat(25)}";refund;${id % 900},50\n`;
    writeFileSync(
      join(folder, "d.csv"),
      `id;text;intent;refund\n${Array.from({ length: count }, (_, id) => row(id)).join("")}`,
    );
    const args = [
      "run",
      "--mock",
      "--agent",
      here("../examples/agents/starter.ts"),
      "--documents",
      "d.csv",
      "--sample",
      "10",
    ];
    lines.push(`  ${count} rows: ${(await timeNode([MAIN, ...args], folder)).seconds.toFixed(1)} s`);
  }
  return `(target: time linear)\n${lines.join("\n")}`;
}
