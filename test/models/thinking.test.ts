import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ollama, openai, readLog, run, summarize } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask } from "../helpers/requests.js";

const show = ({ model }) => ({ capabilities: ["completion", "tools", ...(model === "fake" ? ["thinking"] : [])] });
const PLAIN = "hf.co/a/b:Q4";
async function serving(onChat, connect = ollama) {
  const server = await fakeServer({ onChat, docs: 2, routes: { "/api/show": show } });
  return { server, model: connect({ model: "fake", host: server.host }) };
}
const thinks = ({ say, right }) => say(JSON.stringify(right), { thinking: "Let me see." });
const warningsOf = async (model, options) => (await graded(model, options)).summary.warnings.join("\n");

describe("thinking before a constrained answer, of which Ollama reports the second pass", () => {
  const options = { docs: 1, think: true, mitigation: "constrain" };

  test("is timed whole, without loading, and its tokens are marked", async () => {
    const { model } = await serving(thinks);
    const { cost, warnings } = (await graded(model, options)).summary;
    expect(cost).toMatchObject({ seconds: 8 * 8, promptSeconds: 0, partlyCounted: 8, wallTimed: 0 });
    expect(warnings).toEqual([expect.stringContaining("The tokens are too low")]);
    expect((await graded(model, { think: true })).summary.cost).toMatchObject({ seconds: 4, partlyCounted: 0 });
  });

  test("is still marked when it comes from the cache", async () => {
    const [{ model }, cache] = [await serving(thinks), project().path("cache")];
    await graded(model, { ...options, cache });
    expect(summarize(await run({ model, ...options, cache })).cost).toMatchObject({ reused: 8, partlyCounted: 8 });
  });

  test("is not believed in a log of the first release, which timed only that pass", async () => {
    const { out } = await graded((await serving(thinks)).model, options);
    const asReleased = (text) => text.replaceAll('"partialTokens":true,', "");
    writeFileSync(out, asReleased(readFileSync(out, "utf8")));
    expect(summarize(await readLog(out)).warnings).toEqual([expect.stringContaining("Run it again for its true cost")]);
  });
});

describe("a model that thinks although it is told not to", () => {
  const cutOff = { stop: "length", tokens: [100, 700] };

  test.each([
    ["apart from its reply", ({ say }) => say("", { ...cutOff, thinking: "Hmm" })],
    ["in its reply", ({ say }) => say("<think>Hmm", cutOff)],
    [
      "in a reply that its template opened",
      ({ say, right, step, id }) =>
        step === "extract_dates" && id === 1 ? say(`Hmm</think>${JSON.stringify(right)}`) : say("Hmm", cutOff),
    ],
  ])("%s stops the run at the first cut, which is not scored", async (_name, onChat) => {
    const [{ model, server }, out] = [await serving(onChat), project().path("a.jsonl")];
    await expect(run({ model, docs: 2, out })).rejects.toThrow(/thinks although it was asked not to.*\nAdd `think`/);
    expect(server.calls.length).toBeLessThanOrEqual(2);
    expect(readFileSync(out, "utf8")).not.toContain("format_error");
    expect(await warningsOf(model, { maxTokens: 700 })).toMatch(/The model thought in \d of 8 replies/);
  });

  test("is recorded, with no extra call, where it finishes", async () => {
    const { model, server } = await serving(thinks);
    const { summary, records } = await graded(model);
    expect(summary.endToEnd.passed).toBe(1);
    expect(server.calls).toHaveLength(8);
    expect(records.filter((r) => r.thoughtUnasked)).toHaveLength(8);
    expect(summary.warnings).toEqual([expect.stringContaining("thought in 8 of 8 replies, although thinking was off")]);
  });

  test("is suspected where a model that can think is cut off with no mark at all", async () => {
    const { model } = await serving(({ say }) => say("Okay, so the user wants", cutOff));
    expect(await warningsOf(model)).toMatch(/This model can think.*add --think/);
  });

  test("is not one whose template writes an empty pair of marks", async () => {
    const { model } = await serving(({ say, right }) => say(`<think>\n\n</think>\n${JSON.stringify(right)}`));
    expect(await warningsOf(model)).toBe("");
  });
});

describe("a server that ignores chat_template_kwargs", () => {
  const efforts = ({ calls }) => calls.map(({ body }) => body.reasoning_effort ?? "-").join(" ");

  test("is told in Ollama's way from the first reply that thinks, which is asked for again", async () => {
    const { model, server } = await serving((call) => call.body.reasoning_effort !== "none" && thinks(call), openai);
    const { summary } = await graded(model);
    expect(summary.warnings).toEqual([]);
    expect(summary.cost.calls).toBe(8);
    expect(summary.cost.wallTimed).toBe(8);
    expect(efforts(server)).toEqual(`-${" none".repeat(8)}`);
  });

  test.each([
    ["ignores that too", thinks, 8],
    [
      "refuses that",
      (call, response) =>
        call.body.reasoning_effort
          ? json(response, 400, { error: { message: "Harmony does not support reasoning_effort='none'" } })
          : thinks(call),
      1,
    ],
  ])("and %s gets a warning", async (_name, onChat, sent) => {
    const { model, server } = await serving(onChat, openai);
    expect(await warningsOf(model)).toContain("thought in 8 of 8 replies");
    expect(efforts(server).match(/none/g)).toHaveLength(sent);
  });
});

describe("an answer that arrives as thinking", () => {
  const misplaced = ({ say, right }) => say("", { thinking: JSON.stringify(right) });

  test("from the start is a set-up error", async () => {
    await expect(graded((await serving(misplaced, openai)).model)).rejects.toThrow(
      /reasoning_content.*not the model's doing/,
    );
  });

  test("later on gets a warning", async () => {
    const { model } = await serving((call, _response, n) => n > 7 && misplaced(call), openai);
    expect(await warningsOf(model)).toMatch(/1 reply held thinking and no answer.*reasoning_content/);
  });
});

describe("one model that thinks and one that cannot", () => {
  const thinkOf = ({ calls }) => [
    ...new Set(
      calls.map(
        ({ body, isVerifier }) =>
          `${isVerifier ? "verifier" : "worker"} ${body.model} ${body.think} ${body.options.num_predict}`,
      ),
    ),
  ];

  test.each([
    [{ think: true }, "fake", PLAIN, ["worker fake true 4796", `verifier ${PLAIN} false 700`]],
    [{ verifierThink: "low" }, PLAIN, "fake", [`worker ${PLAIN} false 700`, "verifier fake low 4796"]],
    [{ think: true, verifierThink: "off" }, "fake", undefined, ["worker fake true 4796", "verifier fake false 700"]],
  ])("work together under %j", async (options, worker, verifier, sent) => {
    const { server } = await serving();
    const connect = (model) => model && ollama({ model, host: server.host });
    const { out } = await graded(connect(worker), { ...options, verifier: connect(verifier), mitigation: "verify" });
    expect(thinkOf(server)).toEqual(sent);
    const alike = { think: options.think, verifierThink: options.think ?? false, mitigation: "verify", out };
    await expect(run({ model: connect(worker), verifier: connect(verifier), ...alike })).rejects.toThrow(
      /verifier-sampling|does not support thinking/,
    );
  });

  test("are cells of one study, by its flag or by their own key", async () => {
    const [{ server }, { cli, write }] = [await serving(), project()];
    const common = `--host ${server.host} --docs 1 --json`;
    const byFlag = await cli(`study --models fake,${PLAIN} --mitigation none --think ${common}`);
    const cells = ({ json: study }) =>
      study.rankings[0].cells.map(({ summary }) => `${summary.run.model} ${summary.run.think}`).sort();
    expect(cells(byFlag)).toEqual(["fake true", `${PLAIN} false`]);
    expect(byFlag.stderr).toContain(`${PLAIN} cannot think`);
    write("s.yaml", "cells:\n  - { model: fake, think: high }\n  - { model: fake }\n");
    expect(cells(await cli(`study s.yaml ${common}`))).toEqual(["fake false", "fake high"]);
    expect((await cli(`study --models ${PLAIN} --think ${common}`)).code).toBe(2);
  });
});

describe.each([ollama, openai])("a native call (%#)", (connect) => {
  const tools = [{ name: "a", description: "", parameters: {} }];

  test.each([
    ["dropped_call", 40],
    ["stop", 4],
  ])("after thinking is a %s where %d tokens were written", async (stop, written) => {
    const { model } = await serving(({ say }) => say("", { thinking: "Hmm", tokens: [10, written] }), connect);
    expect((await ask(model, { tools, sampling: { think: true } })).stop).toBe(stop);
  });

  test("that ends inside the server's parser points to --max-tokens", async () => {
    const cut = ({ step, dialect }, response) =>
      step === "request_rates" &&
      json(response, 500, dialect.error("error parsing tool call: raw='{', err=unexpected end of JSON input"));
    expect(await warningsOf((await serving(cut, connect)).model, { tools: "native" })).toContain("higher --max-tokens");
  });
});
