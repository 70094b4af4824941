import { readdirSync, readFileSync } from "node:fs";
import Papa from "papaparse";
import { expect, test, vi } from "vitest";
import { graded, play, scripted } from "../helpers/agents.js";
import { project, withCharts } from "../helpers/cli.js";
import { eachRecord, reversed } from "../helpers/resave.js";

test("run and report write the same bytes, in any folder, time zone and locale", async () => {
  withCharts();
  const [here, there] = [project(), project()];
  const ran = await here.cli(
    "run --mock --docs 12 --epochs 2 --mitigation verify --recall 0.5 --inject sum_categories=wrong_value@0.5 --inject extract_items=format_error@0.5 --out a.jsonl --json",
  );
  there.write("deep/a.jsonl", eachRecord(reversed)(here.read("a.jsonl")));
  const rebuilt = await there.start("report deep/a.jsonl --json", { TZ: "Asia/Bangkok", LC_ALL: "de_DE.UTF-8" }).done;
  expect(rebuilt.stdout).toBe(ran.stdout);
  const files = readdirSync(here.dir).filter((name) => name !== "a.jsonl");
  expect(files).toEqual(
    ["blame", "md", "outcomes", "pass-k", "survival"].flatMap((name) =>
      name === "md" ? "a.md" : [`a.${name}.png`, `a.${name}.svg`],
    ),
  );
  for (const name of files) {
    expect(readFileSync(there.path(`deep/${name}`)).equals(readFileSync(here.path(name))), name).toBe(true);
  }
  for (const name of files.filter((file) => !file.endsWith(".png"))) expect(here.read(name)).toContain("Simulated");

  await here.cli("run --mock --docs 1 --out a.jsonl --overwrite");
  expect(readdirSync(here.dir)).not.toContain("a.pass-k.svg");
});

test("a report opens with the answer, and is of use at 0%", async () => {
  const { cli, read } = project();
  await cli(
    "run --mock --docs 10 --inject convert_amounts=wrong_value --inject extract_items=format_error@0.3 --out a.jsonl",
  );
  const { json: summary } = await cli("report a.jsonl --json");
  const { silent, visible } = summary.endToEnd;
  const [opening] = read("a.md").split("\n## ");
  expect(opening).toContain("**0 of 10 documents passed end to end: 0%** (95% interval 0% to 27.8%)");
  expect(opening).toContain(`**${silent} were silent**`);
  expect(opening).toContain("The weakest step is `convert_amounts`");
  expect(read("a.md")).toContain(`| \`convert_amounts\` | ${silent} | +${silent}0.0 | ${silent} |`);
  expect(read("a.md")).toContain(`| \`extract_items\` | ${visible} | +${visible}0.0 | 0 |`);
  expect(read("a.md")).toMatch(/\| Field \| Expected \| Given \| Off by \|/);
  expect(read("a.md")).not.toMatch(/NaN|undefined|null|Infinity/);

  const before = read("a.md");
  expect((await cli("report a.jsonl --tolerance 100000 --json")).json.endToEnd.passed).toBe(silent);
  expect(read("a.md")).toEqual(before);
  expect(read("a.tolerance-100000.md")).toContain("Re-graded");
});

test("a report names the costliest step's commonest failure, or both of a tie", async () => {
  const { cli, path } = project();
  const extract_dates = ({ right, request }) =>
    request.tag.document === 1 ? "no JSON" : Object.fromEntries(Object.keys(right).map((key) => [key, "2001-01-01"]));
  const adviceOn = async (docs) => {
    await play({ extract_dates }, { docs, out: path(`${docs}.jsonl`) });
    return (await cli(`report ${docs}.jsonl`)).stdout.match(/Fix .*/)[0];
  };
  expect(await adviceOn(2)).toBe(
    "Fix extract_dates first. It fails equally often by format errors and by wrong values, which retry cannot see. Worth testing there: constrain, example, repair, retry, reason, vote, verify. chaingrade optimize tests them for you, at every step.",
  );
  expect(await adviceOn(3)).toBe(
    "Fix extract_dates first. It fails most often by wrong values, which retry cannot see. Worth testing there: example, reason, vote, verify. chaingrade optimize tests them for you, at every step.",
  );
});

test("a report warns when more than 5% of replies were cut off", async () => {
  const cutOnce = {
    extract_items: ({ request }) => (request.tag.document === 1 ? { reply: { text: "{", stop: "length" } } : undefined),
  };
  expect((await play(cutOnce, { docs: 2 })).summary.warnings).toEqual([
    expect.stringContaining("1 of 16 replies hit the token limit"),
  ]);
  expect((await play(cutOnce, { docs: 3 })).summary.warnings).toEqual([]);
});

test("a model's text stays text in Markdown, SVG, CSV and the terminal", async () => {
  withCharts();
  const { cli, read, path } = project();
  const nasty =
    "=cmd|' /C calc'!A0;=1 ```\n# Title <script>alert(1)</script> ![x](http://a.example) \u001b[2J\u009b31m\u202e";
  const says = {
    extract_dates: () => nasty,
    extract_items: ({ right }) => ({ items: [...right.items, { description: nasty, amount: 1, currency: "USD" }] }),
  };
  await graded({ ...scripted(says), name: `${nasty.slice(0, 5)}<b>&\u001b` }, { out: path("a.jsonl") });
  const outputs = [
    await cli("report a.jsonl --csv"),
    await cli("trace a.jsonl"),
    await cli("trace a.jsonl --json"),
    await cli("compare a.jsonl a.jsonl"),
  ];
  expect(outputs[1].stdout).toContain("\\u001b[2J");
  expect(outputs[2].json.calls[0].reply.text).toBe(nasty);
  for (const text of [
    ...outputs.map(({ stdout }) => stdout),
    ...["a.jsonl", "a.md", "a.csv", "a.outcomes.svg"].map(read),
  ]) {
    expect(["\u001b", "\u009b", "\u202e"].filter((character) => text.includes(character))).toEqual([]);
  }

  const outsideFences = read("a.md").replace(/^(`{3,})text\n.*?^\1$/gms, "");
  expect(outsideFences).toContain("&lt;script&gt;");
  expect(outsideFences).not.toMatch(/<script|<b>|^# Title|!\[x\]|http:\/\//m);
  expect(read("a.outcomes.svg")).toContain("&lt;b&gt;&amp;");
  const { data } = Papa.parse(read("a.csv").trim(), { header: true });
  expect(data.map(({ outcome }) => outcome).slice(0, 3)).toEqual(["format_error", "wrong_value", "success"]);
  expect(data.flatMap(Object.values).filter((cell) => /(^|;)[=+\-@]/.test(cell))).toEqual([]);
  expect(data).toHaveLength(8);
  expect(data[0].model.slice(0, 3)).toBe("'=c");
});

test("CHAINGRADE_NO_CHARTS leaves out the charts and nothing else, and removes those of the earlier report", async () => {
  withCharts();
  const { cli, read, dir } = project();
  await cli("run --mock --docs 2 --inject categorize=format_error --out a.jsonl");
  const whole = read("a.md");
  vi.stubEnv("CHAINGRADE_NO_CHARTS", "1");
  await cli("report a.jsonl");
  expect(whole).toContain("](a.outcomes.svg)");
  expect(read("a.md")).toBe(whole.replace(/^!\[.*\n\n/gm, ""));
  expect(readdirSync(dir).sort()).toEqual(["a.jsonl", "a.md"]);
});
