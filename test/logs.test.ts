import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { logJsonSchema } from "../scripts/log-json-schema.mjs";
import { mock, readLog, run, summarize, z } from "../src/index.js";
import { graded, play, scripted } from "./helpers/agents.js";
import { project, ROOT, recordsOf } from "./helpers/cli.js";
import { fakeServer, json } from "./helpers/fake-server.js";

const FROZEN = join(ROOT, "test/fixtures/format-1");
const model = mock({ inject: ["extract_items=wrong_value@0.5", "categorize=format_error@0.5"] });
const eachRecord = (change) => (text) => text.replace(/^.+$/gm, (line) => JSON.stringify(change(JSON.parse(line))));
const reversed = (value) => {
  if (Array.isArray(value)) return value.map(reversed);
  return value instanceof Object
    ? Object.fromEntries(
        Object.entries(value)
          .reverse()
          .map(([key, part]) => [key, reversed(part)]),
      )
    : value;
};
const utf16 = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");

describe("a log reads and resumes the same with", () => {
  test.each([
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["CR", (text) => text.replaceAll("\n", "\r")],
    ["a BOM", (text) => `\ufeff${text}`],
    ["UTF-16 from PowerShell", utf16],
    ["big-endian UTF-16", (text) => utf16(text).swap16()],
    ["UTF-16 and a torn last line", (text) => utf16(`${text}{"type":"call","docu`).subarray(0, -1)],
    ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
    ["no last newline", (text) => text.trimEnd()],
    ["zero bytes after a power cut", (text) => `${text}\0\0\0\0`],
    ["reordered keys", eachRecord(reversed)],
    ["unknown fields", eachRecord((record) => ({ note: "mine", ...record }))],
  ])("%s", async (_name, resave) => {
    const partial = await graded(model, { docs: 9, maxCalls: 68 });
    const copy = project().write("copy.jsonl", resave(readFileSync(partial.out, "utf8")));
    expect(summarize(await readLog(copy))).toEqual(partial.summary);
    await run({ model, docs: 9, out: copy });
    expect(summarize(await readLog(copy))).toEqual(summarize(await run({ model, docs: 9 })));
  });
});

describe("a log is refused, with its file, line and cause, and is left as it is, for", () => {
  const atLine = (number, change) => (text) =>
    text
      .split("\n")
      .flatMap((line, index) => (index + 1 === number ? change(line) : line))
      .join("\n");
  test.each([
    ["a damaged line in the middle", atLine(5, (line) => line.slice(0, 50)), /line 5: damaged: it is not valid JSON/],
    ["the same with CRLF", (text) => atLine(5, () => "{")(text).replaceAll("\n", "\r\n"), /line 5: damaged/],
    [
      "a wrong field",
      atLine(5, (line) => line.replace('"success"', '"fine"')),
      /line 5: damaged: attempts\[0\].outcome/,
    ],
    ["a missing call", atLine(4, () => []), /line 4: a call that it grades is missing/],
    ["a missing step", atLine(5, () => []), /line 5: document 1 is at step extract_dates/],
    ["a repeated line", atLine(4, (line) => [line, line]), /line 5: it repeats/],
    ["two logs in one file", (text) => text + text, /line 20: a second run/],
    ["a note at its end", (text) => `${text}my note\n`, /line 20: damaged/],
    ["lost line ends", (text) => text.replaceAll("\n", ""), /line 1: damaged/],
    ["a newer format", atLine(1, (line) => line.replace('"format":1', '"format":2')), /line 1: .*format 2.*Upgrade/],
    ["other JSON lines", () => '{"id": 1}\n', /line 1: this is not a chaingrade log/],
    ["a line of prose", () => "Dear diary", /line 1: this is not a chaingrade log/],
    ["an endless line", () => "x".repeat(66 * 2 ** 20), /line 1: longer than the limit/],
  ])("%s", async (_name, damage, message) => {
    const content = damage(readFileSync((await graded(mock())).out, "utf8"));
    const path = project().write("bad.jsonl", content);
    await expect(readLog(path)).rejects.toThrow(new RegExp(`bad.jsonl, ${message.source}`));
    await expect(run({ model: mock(), out: path })).rejects.toThrow(message);
    expect(readFileSync(path, "utf8") === content).toBe(true);
  });
});

describe("what format 1 stored always opens", () => {
  test.each(["run", "audit"])("%s.jsonl", async (name) => {
    const { cli, write } = project();
    write("old.jsonl", readFileSync(join(FROZEN, `${name}.jsonl`)));
    const frozen = JSON.parse(readFileSync(join(FROZEN, `${name}.summary.json`), "utf8"), (_key, value) =>
      typeof value === "number" ? expect.closeTo(value, 9) : value,
    );
    expect((await cli("report old.jsonl --json")).json).toMatchObject(frozen);
  });

  test("a study file, a lessons file and a truth file", async () => {
    const { json: plan } = await project().cli(["study", join(FROZEN, "study.yaml"), "--dry-run", "--json"]);
    expect(plan.cells.map(({ mitigation, docs }) => [mitigation, docs])).toEqual([
      ["none", 1],
      ["lessons,retry", 1],
    ]);
  });
});

test("the published JSON Schema is current (npm run regenerate rewrites it), and fits real logs", () => {
  const published = JSON.parse(readFileSync(join(ROOT, "docs/log.schema.json"), "utf8"));
  expect(published).toEqual(logJsonSchema());
  const schema = z.fromJSONSchema(published);
  for (const name of ["run", "audit"]) {
    for (const record of recordsOf(join(FROZEN, `${name}.jsonl`))) schema.parse(record);
  }
  expect(schema.safeParse({ type: "step" }).success).toBe(false);
});

test("run and report write the same bytes, in any folder, time zone and locale", async () => {
  const [here, there] = [project(), project()];
  const ran = await here.cli(
    "run --mock --docs 12 --epochs 2 --mitigation verify --recall 0.5 --inject sum_categories=wrong_value@0.5 --inject extract_items=format_error@0.5 --out a.jsonl --json",
  );
  there.write("deep/a.jsonl", eachRecord(reversed)(here.read("a.jsonl")));
  const rebuilt = await there.cli("report deep/a.jsonl --json", { TZ: "Asia/Bangkok", LC_ALL: "de_DE.UTF-8" });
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
  expect([read("a.md"), read("a.tolerance-100000.md")]).toEqual([before, expect.stringContaining("Re-graded")]);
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
    "Fix extract_dates first. It fails equally often by format errors and by wrong values, which retry cannot see. Worth testing there: constrain, example, retry, vote, verify.",
  );
  expect(await adviceOn(3)).toBe(
    "Fix extract_dates first. It fails most often by wrong values, which retry cannot see. Worth testing there: example, vote, verify.",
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
  expect([data.length, data[0].model.slice(0, 3)]).toEqual([8, "'=c"]);
});

test.each(["ollama", "openai"])("no credential reaches a log, a report or a message (%s)", async (api) => {
  const { cli, dir } = project();
  const echoes = (_call, response, n) =>
    n === 2 && json(response, 404, { error: `no route for hunter2, ${server.requests[0].headers.authorization}` });
  const server = await fakeServer({ onChat: echoes });
  const host = api === "ollama" ? server.host.replace("//", "//me:hunter2@") : server.host;
  const result = await cli(`run --model fake --api ${api} --host ${host} --docs 2 --out a.jsonl`, {
    OPENAI_API_KEY: "hunter2",
    HTTP_PROXY: `${server.host}/proxy`,
  });
  const token = Buffer.from("me:hunter2").toString("base64");
  expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining("no route for [redacted]") });
  expect(new Set(server.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([api === "ollama" ? `Basic ${token}` : "Bearer hunter2"]),
  );
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const text of [
    result.stdout,
    result.stderr,
    ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")),
  ]) {
    expect(text).not.toMatch(new RegExp(`hunter2|${token}`));
  }
});
