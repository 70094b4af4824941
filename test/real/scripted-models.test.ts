import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { safeSchema } from "../../src/answer/grammar/safe-schema.js";
import { defineChain, ollama, openai, run, z } from "../../src/index.js";
import { jsonSchemaOf } from "../../src/step/json-schema.js";
import { graded } from "../helpers/agents.js";
import { hasOllama } from "../helpers/announce-skips.js";
import { project, until } from "../helpers/cli.js";
import { realOllama } from "../helpers/real-ollama.js";
import { ask } from "../helpers/requests.js";

const call = (currency) => `<tool_call>{"name": "exchange_rate", "arguments": {"currency": "${currency}"}}</tool_call>`;
const tools = [
  {
    name: "exchange_rate",
    description: "A rate",
    parameters: { type: "object", properties: { currency: { type: "string" } } },
  },
];

describe.skipIf(!hasOllama)("real Ollama, with scripted models", () => {
  let server: Awaited<ReturnType<typeof realOllama>>;
  beforeAll(async () => {
    server = await realOllama();
    await server.create("hello", ["Hel", "lo"]);
    await server.create("caller", [call("EUR"), call("THB")]);
    await server.create("dropper", ["<tool_call>", "{oops}", "</tool_call>"]);
    await server.create("garbler", ["<tool_call>{oops}</tool_call>"], { parser: "qwen3" });
    await server.create("looper", ["again"], { loop: true });
    await server.create("rambler", ["on ", "and "], { loop: true });
  });
  afterAll(() => server.remove());
  const model = (name) => ollama({ model: name, host: server.host });
  const exact = { temperature: 0 };

  describe.each([
    ["/api/chat", model],
    ["/v1", (name) => openai({ model: name, host: server.host })],
  ])("through %s", (_api, connect) => {
    test.each([
      ["hello", {}, { text: "Hello", stop: "stop", promptTokens: expect.any(Number), outputTokens: 3 }],
      [
        "caller",
        { tools },
        {
          stop: "stop",
          toolCalls: ["EUR", "THB"].map((currency) => ({ name: "exchange_rate", arguments: { currency } })),
        },
      ],
      ["dropper", { tools }, { stop: "dropped_call" }],
      ["garbler", { tools }, { stop: "unparsed_call" }],
      ["looper", {}, { stop: "loop" }],
      ["rambler", {}, { stop: "length", outputTokens: 50 }],
    ])("%s", async (name, options, reply) => {
      expect(await ask(connect(name), options)).toMatchObject(reply);
    });

    test("a parser error hangs neither the calls beside it nor the next", async () => {
      const garbler = connect("garbler");
      const beside = await Promise.all([1, 2, 3].map(() => ask(garbler, { tools })));
      const next = await ask(garbler, { tools });
      expect([...beside, next].map(({ stop }) => stop)).toEqual(Array(4).fill("unparsed_call"));
    });
  });

  test.each([
    ["caller", "success", undefined],
    ["dropper", "tool_error", "dropped_call"],
    ["garbler", "tool_error", "unparsed_call"],
    ["looper", "format_error", "loop"],
  ])("%s goes through a whole chain, and its native tool step is a %s", async (name, outcome, reason) => {
    const { summary, record } = await graded(model(name), { ...exact, tools: "native" });
    const [attempt] = record("request_rates").attempts;
    expect(attempt.outcome).toEqual(outcome);
    expect(attempt.reason).toEqual(reason);
    expect(summary.documents).toMatchObject({ graded: 1, infra: 0 });
    if (outcome === "success") expect(record("request_rates").output.tool_calls[0].result.usd_per_unit).toBe(1.08);
  });

  test("a window that the model fills by itself is its own fault", async () => {
    const { step } = await graded(model("rambler"), { ...exact, context: 1024, maxTokens: 2000 });
    expect(step("extract_dates").reasons).toEqual([{ outcome: "format_error", reason: "context_full", count: 1 }]);
  });

  test("a prompt that does not fit is refused, never truncated", async () => {
    // These models spend a token on each byte, so the estimate lets this context through.
    const chain = defineChain({ name: "long", cases: [{ text: "letter ".repeat(200), truth: null }] }).step({
      name: "count",
      input: (text) => text,
      instructions: "Count.",
      schema: z.object({ n: z.number() }),
      compute: () => ({ n: 200 }),
    });
    await expect(run({ chain, model: model("hello"), ...exact, context: 512 })).rejects.toThrow(
      /too small.*on document 1/,
    );
  });

  test("a schema that would crash the server is safe to send once it is cleaned", async () => {
    const format = safeSchema(
      jsonSchemaOf(
        z.object({ day: z.iso.date(), mail: z.email(), pair: z.tuple([z.iso.datetime(), z.string().regex(/\d/)]) }),
      ),
    );
    expect((await ask(model("hello"), { format, sampling: { maxTokens: 12 } })).text).toMatch(/^\s*\{/);
    expect((await ask(model("hello"))).text).toBe("Hello");
  });

  test("a field that takes anything can hold text", async () => {
    await server.create("noter", ['{"note":', '"hi"', "}"]);
    const format = safeSchema(jsonSchemaOf(z.object({ note: z.any() })));
    expect((await ask(model("noter"), { format })).text).toBe('{"note":"hi"}');
  });

  const fields = (count, field, name = "n") =>
    z.object(Object.fromEntries(Array.from({ length: count }, (_, at) => [`${name}${at}`, field])));
  const tree = z.object({ parts: z.lazy(() => z.array(tree)) });
  test.each([
    ["refers to its own root", tree],
    ["has 60 int32 fields", fields(60, z.int32())],
    ["has 100 ranges", fields(100, z.int().min(-12_345).max(87_654))],
    [
      "has many long names",
      z.object({ the_details_of_the_shipping_address: fields(150, z.string().optional(), "line_number_") }),
    ],
  ])("a schema that %s becomes a grammar", async (_what, schema) => {
    const format = safeSchema(jsonSchemaOf(schema));
    expect((await ask(model("hello"), { format, sampling: { maxTokens: 3 } })).text).toMatch(/^\s*\{/);
  });

  test("a server that is killed mid-run stops it, and after a restart the run ends as if it had not been", async () => {
    const { start, cli, path, read } = project();
    const command = `run --model caller --host ${server.host} --temperature 0 --docs 16 --concurrency 4 --no-cache --json --out`;
    const whole = await cli(`${command} whole.jsonl`);
    const { done } = start(`${command} cut.jsonl`);
    await until(() => existsSync(path("cut.jsonl")) && read("cut.jsonl").includes('"type":"step"'));
    await server.kill();
    const stopped = await done;
    expect(stopped).toMatchObject({ code: 3, stderr: expect.stringContaining("calls in a row") });
    expect(stopped.json.documents.infra).toBeGreaterThan(0);

    await server.start();
    const resumed = await cli(`${command} cut.jsonl`);
    const counts = ({ json }) => [
      json.documents,
      json.endToEnd,
      json.cost.calls,
      json.steps.map(({ reasons }) => reasons),
    ];
    expect(resumed.code).toBe(0);
    expect(counts(resumed)).toEqual(counts(whole));
  });
});
