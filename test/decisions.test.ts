import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { gateOf } from "../src/analysis/gate.js";
import { loadRun } from "../src/analysis/run-log.js";
import { scenarioFrom, simulate } from "../src/analysis/simulation.js";
import { compare, mock, run, summarize } from "../src/index.js";
import { chainForecast } from "../src/stats/compound.js";
import { documentsNeeded } from "../src/stats/sample-size.js";
import { graded, play, STEPS } from "./helpers/agents.js";
import { project } from "./helpers/cli.js";
import { fakeServer } from "./helpers/fake-server.js";
import { runOf } from "./helpers/given-results.js";

const p = (n) => "p".repeat(n);
const f = (n) => "f".repeat(n);
const u = (n) => "u".repeat(n);
const pairsOf = async (...results) => compare(...(await Promise.all(results.map((given) => runOf(given))))).pairs;

describe("compare", () => {
  test("gives the paired difference, its interval and the exact test", async () => {
    const [pair] = await pairsOf(f(15) + p(85), p(15) + f(5) + p(80));
    expect(pair).toMatchObject({
      documents: 100,
      wins: 15,
      losses: 5,
      difference: 0.1,
      verdict: "better",
      documentsNeeded: null,
    });
    expect(pair.pValue).toBeCloseTo(0.0413894653, 9);
    expect(pair.interval.map((limit) => limit.toFixed(4))).toEqual(["0.0099", "0.1861"]);
    expect(pair.flipped.filter(({ change }) => change === "worse").map(({ document }) => document)).toEqual([
      16, 17, 18, 19, 20,
    ]);
  });

  test("says inconclusive, never equal, with the documents that it would take", async () => {
    const [pair] = await pairsOf(`${f(1)}${p(9)}`, `p${f(1)}${p(8)}`);
    expect(pair).toMatchObject({ verdict: "inconclusive", difference: 0, pValue: 1, documentsNeeded: 168 });
  });

  test("adjusts for several candidates", async () => {
    expect((await pairsOf(p(6), f(6)))[0].verdict).toBe("worse");
    expect((await pairsOf(p(6), f(6), p(6)))[0]).toMatchObject({
      verdict: "inconclusive",
      adjustedPValue: expect.closeTo(0.0625),
    });
  });

  test("a winner must survive its unresolved documents", async () => {
    expect((await pairsOf(f(7) + p(3), p(7) + u(3)))[0]).toMatchObject({
      documents: 7,
      unresolved: 3,
      pValue: expect.closeTo(0.0156),
      verdict: "inconclusive",
    });
    expect((await pairsOf(f(10), p(7) + u(3)))[0].verdict).toBe("better");
    expect((await pairsOf(p(7) + u(3), f(7) + p(3)))[0].verdict).toBe("inconclusive");
  });

  test("pairs the documents that both have, and epochs by their means", async () => {
    expect((await pairsOf(f(6), p(40)))[0]).toMatchObject({ documents: 6, unresolved: 0, verdict: "better" });
    expect((await pairsOf([f(6), f(6)], [p(6), f(6), f(6)]))[0]).toMatchObject({
      difference: expect.closeTo(1 / 3),
      pValue: expect.closeTo(1 / 32),
    });
  });

  const onMock = (inject, options = {}) => run({ model: mock({ inject }), docs: 12, ...options });

  test("still tells runs apart by their steps when no document passes", async () => {
    const [pair] = compare(
      await onMock(["extract_dates=format_error", "policy_check=wrong_value"]),
      await onMock(["extract_dates=format_error"], { hard: true }),
    ).pairs;
    expect(pair).toMatchObject({
      verdict: "inconclusive",
      unpaired: null,
      stepsRight: { verdict: "better", difference: 0.125 },
    });
    expect(pair.steps.filter(({ verdict }) => verdict !== "inconclusive").map(({ name }) => name)).toEqual([
      "policy_check",
    ]);
  });

  test("leaves steps done by code out of the second verdict", async () => {
    const inject = ["sum_categories=wrong_value"];
    const [pair] = compare(await onMock(inject), await onMock(inject, { mitigation: "code" })).pairs;
    expect(pair).toMatchObject({
      verdict: "better",
      stepsRight: { verdict: "inconclusive", difference: 0 },
      shifts: { fixed: 12, broke: 0 },
    });
    expect(pair.steps.map(({ name }) => name)).toEqual(STEPS.slice(0, 3));
  });

  test("cuts at 0 the interval of a verdict that would include it, and no other", async () => {
    const { cli, path } = project();
    const both = ["extract_dates=format_error", "sum_categories=wrong_value"];
    const compared = async (docs) => {
      await onMock(both, { docs, out: path("a.jsonl") });
      await onMock(both.slice(0, 1), { docs, out: path("b.jsonl") });
      return (await cli("compare a.jsonl b.jsonl")).stdout.replace(/\s+/g, " ");
    };
    expect(await compared(8)).toMatch(/it is better\. Difference: \+12.5 points \(95% interval 0\.0 to \+/);
    const many = await compared(40);
    expect(many).toContain("it is better. Difference: +12.5 points (95% interval +");
  });

  test("warns when one model wrote at two speeds, but not for two models or for slow reading", async () => {
    const { cli, path } = project();
    const timed = (file, name, seconds, promptSeconds) => {
      const chat = async () => ({ text: "no", promptTokens: 10, outputTokens: 20, seconds, promptSeconds });
      return run({ model: { name, chat }, docs: 1, out: path(`${file}.jsonl`) });
    };
    await timed("base", "a", 2, 1);
    await timed("slow", "a", 3, 1);
    await timed("reading", "a", 6, 5);
    await timed("other", "b", 3, 1);
    const against = async (file) => (await cli(`compare base.jsonl ${file}.jsonl`)).stdout;
    expect(await against("slow")).toMatch(/base.* wrote 20.0 tokens a second, and .*slow.* 10.0\./);
    for (const file of ["reading", "other"]) {
      expect(await against(file)).toMatch(/Seconds per chain/);
      expect(await against(file)).not.toMatch(/tokens a second/);
    }
  });

  test("shows runs on other documents side by side, and says why", async () => {
    const { cli, path, read } = project();
    for (const [name, options] of Object.entries({ a: {}, b: { seed: 7 }, c: { items: 2 } })) {
      await onMock([], { ...options, out: path(`${name}.jsonl`) });
    }
    const { json, code } = await cli("compare a.jsonl b.jsonl c.jsonl --json");
    expect([code, json.runs.length]).toEqual([0, 3]);
    expect(json.pairs).toMatchObject([
      { unpaired: expect.stringContaining("different seeds"), pValue: null, difference: null, verdict: "inconclusive" },
      { unpaired: expect.stringContaining("different truth"), documents: 0 },
    ]);
    expect(read("compare_a_vs_b_vs_c.md")).toContain("No paired test of b against a");
  });
});

test("epochs give pass^k, and an interval that knows they share documents", async () => {
  const { passK, endToEnd, documents } = summarize(await runOf(["ppf", "pff", "ppf"]));
  expect(passK.map(({ rate }) => rate)).toEqual([5 / 9, 4 / 9, 1 / 3].map((rate) => expect.closeTo(rate)));
  expect([documents.graded, endToEnd.total]).toEqual([3, 9]);
  expect(endToEnd.interval[0]).toBeLessThan(summarize(await runOf("pppppffff")).endToEnd.interval[0]);
});

test("the clustering test finds failures that share documents, and only those", async () => {
  const failsOn =
    (test) =>
    ({ request }) =>
      test(request.tag.document) ? "oops" : undefined;
  const compounding = async (a, b) =>
    (await play({ extract_dates: failsOn(a), policy_check: failsOn(b) }, { docs: 8 })).summary.compounding;
  const together = await compounding(
    (id) => id <= 4,
    (id) => id <= 4,
  );
  expect(together).toMatchObject({
    product: 0.25,
    clean: 0.5,
    gap: 0.25,
    clustering: { pValue: expect.closeTo(1 / 70) },
  });
  expect(
    (
      await compounding(
        (id) => id <= 4,
        (id) => id > 4,
      )
    ).clustering.pValue,
  ).toBeCloseTo(1);
  expect(
    (
      await compounding(
        (id) => id <= 4,
        () => false,
      )
    ).clustering,
  ).toBe(null);
  const fused = await graded(mock({ inject: ["extract_dates=format_error@0.5"] }), { docs: 16, mitigation: "fuse" });
  expect(fused.summary.compounding.clustering).toBe(null);
});

describe("gate", () => {
  const logsOf = async (baseline, candidate, options) => {
    const folder = project();
    await runOf(baseline, { out: folder.path("a.jsonl") });
    await runOf(candidate, { out: folder.path("b.jsonl"), ...options });
    return folder;
  };

  test.each([
    [p(35), p(35), {}, "passed", false],
    [p(34), p(34), {}, "inconclusive", false],
    [p(34), p(34), { strict: true }, "inconclusive", true],
    [p(30), f(6) + p(24), {}, "inconclusive", false],
    [p(30), f(7) + p(23), {}, "regressed", true],
    [p(10), p(10), { margin: 0.3 }, "passed", false],
    [p(30), u(2) + p(28), {}, "inconclusive", false],
    [f(2) + p(28), u(2) + f(7) + p(21), {}, "inconclusive", false],
    [p(30), u(3) + p(27), { strict: true }, "incomplete", false],
    [f(20) + p(20), f(20) + p(20), { minRate: 0.6 }, "passed", true],
    [p(35), p(35), { minRate: 0.95 }, "passed", false],
    [p(35), p(35), { minRate: 0.95, strict: true }, "passed", true],
    [p(35), p(35), { minRate: 0.85, strict: true }, "passed", false],
  ])("%s against %s under %j is %s", async (baseline, candidate, rules, verdict, failed) => {
    const { path } = await logsOf(baseline, candidate);
    const gate = gateOf(loadRun(path("a.jsonl")), loadRun(path("b.jsonl")), { margin: 0.1, strict: false, ...rules });
    expect(gate).toMatchObject({ verdict, failed });
    if (baseline === p(34)) expect(gate.documentsNeeded).toBe(35);
  });

  test.each([
    [p(35), p(35), {}, 0, 'failures="0" errors="0" skipped="0"'],
    [p(8), p(8), {}, 0, 'skipped="1"'],
    [p(30), f(30), {}, 1, '<failure message="Regressed'],
    [p(10), u(1) + p(9), {}, 3, 'errors="1"'],
  ])("exits as CI needs, and writes JUnit and Markdown (%#)", async (baseline, candidate, options, code, xml) => {
    const { cli, read, write } = await logsOf(baseline, candidate, options);
    write("summary.md", "An earlier step\n");
    expect((await cli("gate a.jsonl b.jsonl --junit out/gate.xml --markdown summary.md")).code).toBe(code);
    expect(read("out/gate.xml")).toContain(xml);
    expect(read("out/gate.xml")).toMatch(/<testsuites tests="1" failures="\d" errors="\d">/);
    expect(read("summary.md")).toMatch(/^An earlier step\n\n## chaingrade gate/);
  });

  test("asks for no more documents than it takes to show the regression", async () => {
    const { cli } = await logsOf(p(50), f(4) + p(46));
    const { json } = await cli("gate a.jsonl b.jsonl --json");
    expect(json).toMatchObject({ verdict: "inconclusive", documentsNeeded: documentsNeeded(0, 0.08, 0.02) });
  });

  test("exits 2 on fewer documents, other documents or other texts", async () => {
    const [fewer, other, hard] = [await logsOf(p(9), p(8)), await logsOf(p(8), p(8), { seed: 1 }), project()];
    await run({ model: mock(), out: hard.path("a.jsonl") });
    await run({ model: mock(), hard: true, out: hard.path("b.jsonl") });
    for (const { cli } of [fewer, other, hard]) {
      expect(await cli("gate a.jsonl b.jsonl")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("cannot be gated"),
      });
    }
  });
});

describe("study", () => {
  const namesIn = ({ cells }) => cells.map(({ summary }) => summary.run.mitigation);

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
    expect([server.requests, existsSync(path("runs"))]).toEqual([[], false]);
    expect((await cli(`${command} --max-calls 17`)).code).toBe(3);
    const { code, json } = await cli(command);
    expect([code, ...json.rankings.map(namesIn)]).toEqual([0, ["retry", "verify", "none"], ["none"]]);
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
  ])("gives cells that crowd the frontier %s a label each, clear of the others", async (_where, faults) => {
    const { cli, read } = project();
    const cells = ["none", "retry", "guard", "json", "constrain"].map((name) => `--mitigation ${name}`);
    await cli(`study --mock --docs 2 ${faults} ${cells.join(" ")}`);
    const labels = [
      ...read("runs/study.frontier.svg").matchAll(/translate\(([-\d.]+),([-\d.]+)\)"[^>]*"bold"[^>]*>(\d+)</g),
    ].map(([, x, y, rank]) => ({ x, y, rank }));
    expect(labels.map(({ rank }) => rank)).toEqual(["1", "2", "3", "4", "5"]);
    for (const one of labels) {
      expect(labels.filter(({ x, y }) => Math.abs(x - one.x) < 15 && Math.abs(y - one.y) < 12)).toEqual([one]);
    }
  });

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
    expect([code, ...["none", "code", "retry"].map((name) => cell(name).summary.documents.planned)]).toEqual([
      0, 40, 16, 40,
    ]);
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

  test("the demo is one, and is marked as simulated", async () => {
    const { cli, read } = project();
    expect(await cli("demo --docs 16")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Simulated/) });
    for (const name of ["study.md", "study.frontier.svg", "study.rates.svg", "study.classes.svg"]) {
      expect(read(`runs/demo/${name}`)).toContain("Simulated");
    }
  });
});

describe("simulate", () => {
  test("prints the textbook figures for every length, with charts", async () => {
    const { cli, read } = project();
    const { stdout } = await cli("simulate --accuracy 0.85 --steps 10");
    expect(stdout).toMatch(
      /19\.7% of chains succeed\. With retry 79\.6% do, at 11\.5 calls a chain; with verify 69\.8%/,
    );
    expect(read("runs/simulate.success.svg")).toContain("69.8%");
    const { json } = await cli("simulate --steps 3 --visible 0 --recall 0 --json");
    expect(json.lengths.map(({ retry, verify }) => [retry.success, verify.success])).toEqual(
      [0.85, 0.85 ** 2, 0.85 ** 3].map((rate) => [expect.closeTo(rate), expect.closeTo(rate)]),
    );
  });

  const FATAL = ["extract_dates", "extract_items", "convert_amounts", "final_summary"];
  const docs = 800;
  const expectNear = (measured, rate) =>
    expect(Math.abs(measured - rate)).toBeLessThan(3 * Math.sqrt((rate * (1 - rate)) / docs));
  const odds = { accuracy: 0.7, visible: null, recall: 0.8, falseFlags: 0 };

  test.each([
    ["retry", STEPS.map((step) => `${step}=format_error@0.3`)],
    ["verify", FATAL.map((step) => `${step}=wrong_value@0.3`)],
  ])("agrees with mock runs under %s", async (mitigation, inject) => {
    const { endToEnd, steps } = summarize(await run({ model: mock({ inject, recall: 0.8 }), mitigation, docs }));
    const [{ success, calls }] = chainForecast([odds], mitigation);
    expectNear(endToEnd.rate, success ** inject.length);
    expect(steps[0].cost.calls / docs).toBeCloseTo(calls, 1);
  });

  test("--from a baseline predicts a mitigation that was not run", async () => {
    const model = mock({
      inject: ["extract_dates=format_error@0.4", "final_summary=format_error@0.1", "final_summary=wrong_value@0.2"],
    });
    const baseline = loadRun((await graded(model, { docs })).out);
    const forecast = simulate(scenarioFrom(baseline, {}, { recall: 0.9, falseFlags: 0 }), 10, 1);
    expect(forecast.from.assumed).toEqual(["recall", "falseFlags"]);
    expectNear(
      summarize(await run({ model, docs, mitigation: "retry" })).endToEnd.rate,
      forecast.lengths.at(-1).retry.success,
    );

    const verified = loadRun(
      (await graded(mock({ inject: ["final_summary=wrong_value"], recall: 0 }), { mitigation: "verify" })).out,
    );
    expect(scenarioFrom(verified, {}, odds)).toMatchObject({
      from: { assumed: [] },
      overall: { recall: 0, visible: 0 },
    });
  });
});
