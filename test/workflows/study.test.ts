import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, ROOT, withCharts } from "../helpers/cli.js";
import { fakeServer } from "../helpers/fake-server.js";

const namesIn = ({ cells }) => cells.map(({ summary }) => summary.run.mitigation);

describe("study", () => {
  test("with only models runs the four experiments, shares their calls, and resumes as a whole", async () => {
    const { cli, path } = project();
    const server = await fakeServer({
      onChat: ({ step, body, say }) =>
        step === "categorize" &&
        body.messages.length === 2 &&
        !body.messages[0].content.includes("verdict") &&
        say("oops"),
    });
    const command = `study --models fake --host ${server.host} --docs 2 --json`;
    expect((await cli(`${command} --dry-run`)).json.mostCalls).toBe(16 + 32 + 48 + 16);
    expect(server.requests).toEqual([]);
    expect(existsSync(path("runs"))).toBe(false);
    expect((await cli(`${command} --max-calls 17`)).code).toBe(3);
    withCharts();
    const { code, json } = await cli(command);
    expect(code).toBe(0);
    expect(json.rankings.map(namesIn)).toEqual([["retry", "verify", "none"], ["none"]]);
    expect(json.rankings[0].cells.map(({ frontier }) => frontier)).toEqual([true, false, true]);
    // The baseline's 16, retry's 2 second attempts, 14 verdicts, and the 4 hard calls that show the document.
    expect(server.calls).toHaveLength(16 + 2 + 14 + 4);
    expect(readdirSync(path("runs"))).toEqual(
      expect.arrayContaining(["study.md", "study.frontier.png", "fake_verify.md", "fake_none_hard.jsonl"]),
    );
  });

  test("names the one baseline of its verdicts where each model has its own", async () => {
    const { cli } = project();
    const { host } = await fakeServer();
    const printedFor = async (models) =>
      (await cli(`study --models ${models} --host ${host} --docs 1 --mitigation none --mitigation retry`)).stdout;
    expect(await printedFor("fake,hf.co/a/b:Q4")).toContain("tests every cell against fake (baseline), whatever");
    expect(await printedFor("fake")).not.toContain("tests every cell against");
  });

  test("says on the frontier itself when its seconds come from unlike speeds", async () => {
    withCharts();
    const { cli, read } = project();
    const server = await fakeServer({
      onChat: ({ body, right, say }) => body.format === "json" && say(JSON.stringify(right), { tokens: [100, 10] }),
    });
    const frontierWith = async (mitigation) => {
      await cli(`study --models fake --host ${server.host} --docs 1 --mitigation none --mitigation ${mitigation}`);
      return read("runs/study.frontier.svg");
    };
    expect(await frontierWith("json")).toContain("One model ran at unlike speeds");
    expect(await frontierWith("retry")).toContain("the best rate for each price");
  });

  test.each([
    ["where all pass", "--seed 42"],
    ["where none does", "--inject extract_dates=wrong_value"],
  ])("names every cell that crowds the frontier %s, and no label covers another", async (_where, faults) => {
    withCharts();
    const { cli, read } = project();
    const cells = ["none", "retry", "guard", "json", "constrain"].map((name) => `--mitigation ${name}`);
    await cli(`study --mock --docs 2 ${faults} ${cells.join(" ")}`);
    const chart = read("runs/study.frontier.svg");
    expect([...chart.matchAll(/>(\d)\. mock /g)].map(([, rank]) => rank)).toEqual(["1", "2", "3", "4", "5"]);
    const labels = [...chart.matchAll(/translate\(([-\d.]+),([-\d.]+)\)"[^>]*"bold"[^>]*>(\d+)</g)].map(
      ([, x, y, rank]) => ({ x, y, rank }),
    );
    // A point with no room beside it is left to the legend.
    expect(labels.length).toBeGreaterThan(1);
    for (const one of labels) {
      expect(labels.filter(({ x, y }) => Math.abs(x - one.x) < 15 && Math.abs(y - one.y) < 12)).toEqual([one]);
    }
  });

  test("the demo is one, and is marked as simulated", async () => {
    withCharts();
    const { cli, read } = project();
    expect(await cli("demo --docs 16")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Simulated/) });
    for (const name of ["study.md", "study.frontier.svg", "study.rates.svg", "study.classes.svg"]) {
      expect(read(`runs/demo/${name}`)).toContain("Simulated");
    }
  });
});

describe("a study's verdicts and files", () => {
  test("names the cheapest set-up that is shown to reach a target, or that none is", async () => {
    const { cli } = project();
    const command =
      "study --mock --inject sum_categories=wrong_value@0.3 --mitigation none --mitigation code --mitigation code,verify --target 0.95";
    expect((await cli(`${command} --docs 93`)).stdout).toContain(
      "No set-up is shown to reach 95.0%. Showing it takes at least 94 documents",
    );
    expect((await cli(`${command} --docs 94`)).stdout).toContain("shown to reach 95.0% is mock (code)");
  });

  test("ranks on the documents that all cells share, breaks ties by steps, and counts code as right", async () => {
    const { cli } = project();
    const faults = "--mock --inject extract_dates=format_error --inject sum_categories=wrong_value";
    await cli(`run ${faults} --docs 20`);
    const { json } = await cli(`study ${faults} --docs 8 --mitigation none --mitigation code --hard --json`);
    expect(json.rankings.map(namesIn)).toEqual([
      ["code", "none"],
      ["code", "none"],
    ]);
    expect(json.rankings[0].cells.map(({ summary }) => summary.endToEnd.total)).toEqual([8, 8]);
  });

  test("can rank every mitigation", async () => {
    const { cli, write } = project();
    write("lessons.md", "## categorize\n- Be careful.\n");
    const all = ["none", "retry", "verify", "constrain", "json", "example", "vote", "guard", "code", "fuse", "lessons"];
    const { json } = await cli(
      `study --mock --docs 2 --lessons lessons.md --json ${all.map((name) => `--mitigation ${name}`).join(" ")}`,
    );
    expect(namesIn(json.rankings[0]).sort()).toEqual(all.sort());
  });

  test("--until-decided stops each comparison by the sequential rule, which compare then uses", async () => {
    const { cli } = project();
    const command =
      "study --mock --inject sum_categories=wrong_value --mitigation none --mitigation code --mitigation retry --docs 40 --until-decided --json";
    const { json, code } = await cli(command);
    const cell = (name) => json.rankings[0].cells.find(({ summary }) => summary.run.mitigation === name);
    const planned = (name) => cell(name).summary.documents.planned;
    expect(code).toBe(0);
    expect({ none: planned("none"), code: planned("code"), retry: planned("retry") }).toEqual({
      none: 40,
      code: 16,
      retry: 40,
    });
    // With two comparisons it takes 2^n / (n + 1) ≥ 40.
    expect(cell("code").versusBaseline).toMatchObject({
      verdict: "better",
      sequential: { decidedAt: 9, threshold: 40 },
    });
    expect(cell("retry").versusBaseline).toMatchObject({ verdict: "inconclusive", sequential: { winner: null } });
    expect(
      (await cli(`compare ${cell("none").log} ${cell("code").log} --json`)).json.pairs[0].sequential.decidedAt,
    ).toBe(9);
    expect((await cli(command)).json).toEqual(json);
  });

  test("at the cap, --until-decided never falls back to the fixed test", async () => {
    const { json } = await project().cli(
      "study --mock --inject sum_categories=wrong_value --mitigation none --mitigation code --docs 7 --until-decided --json",
    );
    expect(json.rankings[0].cells[0].versusBaseline).toMatchObject({ wins: 7, verdict: "inconclusive" });
  });

  test("reads a file as people save it, and lets a flag override it", async () => {
    const { cli, write } = project();
    const text =
      "# mine\r\nmodels: [a:1.10, b]\r\nmitigations:\r\n  - none\r\n  - retry, vote:categorize\r\ndocs: '5'\r\nhard: yes\r\nmax_time: 8h\r\n";
    write("s.yaml", Buffer.from(`\ufeff${text}`, "utf16le"));
    const { json } = await cli("study s.yaml --docs 3 --dry-run --json");
    expect(json.cells).toHaveLength(8);
    expect(json.cells[3]).toEqual({
      model: "a:1.10",
      mitigation: "vote:categorize,retry",
      lessons: null,
      hard: true,
      docs: 3,
      mostCalls: 3 * (7 * 2 + 6),
    });
  });

  test("a file can list its cells, each with its own number of documents", async () => {
    const { cli, write } = project();
    write(
      "s.yaml",
      "docs: 4\ncells:\n- { models: [a, b], mitigations: [none, retry] }\n- { model: b, hard: true }\n- { model: a, mitigation: 'code,example', docs: 9 }\n",
    );
    const cells = async (flags = "") =>
      (await cli(`study s.yaml --dry-run --json${flags}`)).json.cells.map(
        ({ model, mitigation, hard, docs }) => `${model} ${mitigation}${hard ? " hard" : ""} ${docs}`,
      );
    expect(await cells()).toEqual([
      "a none 4",
      "a retry 4",
      "a example,code 9",
      "b none 4",
      "b retry 4",
      "b none hard 4",
    ]);
    expect((await cells(" --docs 2")).map((cell) => cell.at(-1))).toEqual(Array(6).fill("2"));
  });

  test("a cell can have its own lessons, which a flag overrides", async () => {
    const { cli, write, read } = project();
    for (const name of ["shared", "own", "typed"]) write(`${name}.md`, `## categorize\n\n- Mind the ${name} lesson.\n`);
    write(
      "s.yaml",
      "mock: true\ndocs: 1\nlessons: shared.md\ncells:\n- { mitigation: lessons }\n- { mitigations: [none, lessons], lessons: own.md }\n",
    );
    const taught = async (flags = "") => {
      const { cells } = (await cli(`study s.yaml --json${flags}`)).json.rankings[0];
      expect((await cli(`study s.yaml --dry-run --json${flags}`)).json.cells).toHaveLength(cells.length);
      return cells.map(({ log }) => read(log).match(/Mind the (\w+) lesson/)?.[1] ?? "no").sort();
    };
    expect(await taught()).toEqual(["no", "own", "shared"]);
    expect(await taught(" --lessons typed.md")).toEqual(["no", "typed"]);
    expect((await cli("study s.yaml --dry-run")).stdout).toMatch(/lessons \(shared\.md\).*lessons \(own\.md\)/s);
  });

  test.each([
    ["cells: [{ model: a }, { model: b, lessons: b.md }]", /Cell 2 has a lessons file that it does not use/],
    ["lessons: a.md\ncells: [{ model: a, mitigation: lessons, lessons: b.md }]", /No cell uses a.md: each has its own/],
    ["cells: none", /s.yaml: cells must be a list/],
    ["cells: [{ model: a }, { model: b, seed: 1 }]", /s.yaml: cell 2: "seed" is not a key of a cell/],
    ["cells: [{ model: a, docs: 0 }]", /s.yaml: cell 1: docs must be a whole number/],
    ["cells: [{ mitigation: retry }]", /Name a model in every cell/],
    ["models: [a]\ncells: [{ model: b }]", /in each cell, not beside them/],
    ["model: a\nmodels: b", /"models" is given twice/],
    ["modles: [a]", /s.yaml: "modles" is not a key/],
    ["models: [a]\ndocs: 0", /s.yaml: docs must be a whole number/],
    ["models: [a]\ndocs: many", /s.yaml: docs: Give a number/],
    ["models: [a\ndocs: 1", /s.yaml is not valid YAML: .*line \d/],
    ["format: 2", /format 2/],
    ["- a", /must hold keys and values/],
  ])("refuses the file %j", async (text, message) => {
    const { cli, write } = project();
    write("s.yaml", text);
    expect(await cli("study s.yaml --dry-run")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});

describe("a study of anything", () => {
  const LEDGER = join(ROOT, "examples/ledger.ts");

  test("multiplies out the lists of a cell: two prompts at two temperatures", async () => {
    const { cli, write } = project();
    const server = await fakeServer();
    write("study/plain.yaml", "mitigation: code\nsteps: { final_summary: { mitigation: none } }\n");
    write(
      "study/brief.yaml",
      "mitigation: code\nsteps: { final_summary: { mitigation: none, instructions: Sum it up. } }\n",
    );
    write(
      "study/s.yaml",
      "docs: 1\ncells:\n  - { model: fake, setup: [plain.yaml, brief.yaml], temperature: [0, 0.7] }\n",
    );
    const { code, json } = await cli(`study study/s.yaml --host ${server.host} --json`);
    const cells = json.rankings[0].cells;
    expect(code).toBe(0);
    expect(cells).toHaveLength(4);
    expect(new Set(cells.map(({ log }) => log)).size).toBe(4);
    const last = server.calls.filter(({ body }) => body.messages[0].content.includes("Sum it up."));
    expect(last.map(({ body }) => body.options.temperature)).toEqual([0, 0.7]);
  });

  test("takes lists of param and think, and gives each cell a log of its own", async () => {
    const { cli, write, path } = project();
    write(
      "s.yaml",
      `mock: true\nchain: ${LEDGER}\ndocs: 2\ncells:\n  - { param: { length: [2, 3] }, think: [off, low] }\n`,
    );
    const { cells } = (await cli("study s.yaml --dry-run --json")).json;
    expect(cells.map(({ param, think, mostCalls }) => [...param, think, mostCalls])).toEqual([
      ["length=2", undefined, 4],
      ["length=3", undefined, 6],
      ["length=2", "low", 4],
      ["length=3", "low", 6],
    ]);
    expect((await cli("study s.yaml")).code).toBe(0);
    expect(readdirSync(path("runs")).filter((name) => name.endsWith(".jsonl"))).toHaveLength(4);
  });

  test("shares calls on a server that names no digest, across a resume, and with no other study", async () => {
    const { cli } = project();
    const server = await fakeServer();
    const study = `study --api openai --host ${server.host} --models fake --docs 1 --mitigation none --mitigation retry`;
    expect((await cli(`${study} --max-calls 8`)).code).toBe(3);
    expect((await cli(study)).code).toBe(0);
    expect(server.calls).toHaveLength(8);
    await cli(`${study} --out other`);
    expect(server.calls).toHaveLength(16);
  });
});
