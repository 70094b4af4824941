import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { textHash } from "../../../src/base/json.js";
import { optimize } from "../../../src/index.js";
import { project, recordsOf } from "../../helpers/cli.js";
import { copiedTickets, copycat, distinctTickets, knowing, tickets } from "../../helpers/tickets.js";

const without = ["retry", "vote", "verify", "reason", "guard", "constrain"];

function folder() {
  const own = project();
  const search = (chain, model, { out = "a.yaml", ...options } = {}) =>
    optimize({
      chain,
      models: [model],
      tune: 4,
      baselineDocs: 2,
      weights: "v1",
      without,
      out: own.path(out),
      ...options,
    });
  const logs = () => readdirSync(own.path(".")).filter((file) => file.endsWith(".confirmed.jsonl"));
  const confirmedTexts = () =>
    logs().flatMap((log) => recordsOf(own.path(log)).flatMap(({ type, text }) => (type === "document" ? text : [])));
  return { ...own, search, logs, confirmedTexts };
}

/** A model that has the search stopped at its nth call. */
function stoppedAt(calls) {
  const stop = new AbortController();
  const model = knowing(() => void (model.asked.length === calls && stop.abort()));
  return { model, signal: stop.signal };
}

test("a model that only copies a matching example is confirmed on no ticket", async () => {
  const { confirmed } = await folder().search(tickets(copiedTickets()), copycat(), { tune: 24 });
  expect(confirmed.endToEnd).toMatchObject({ passed: 0, total: 3 });
});

test("six tickets do not reach the target, however often each is repeated", async () => {
  const { confirmed, reached } = await folder().search(tickets(copiedTickets()), knowing(), { tune: 24 });
  expect(confirmed.endToEnd.passed).toBe(3);
  expect(reached).toBe(false);
});

describe("a second look", () => {
  const rows = distinctTickets(18);
  const patched = { input: (text) => `${text}!` };

  test.each([
    ["a patched input", tickets(rows, patched), {}],
    ["another --out alone", tickets(rows), { out: "b.yaml" }],
    ["another seed", tickets(rows), { seed: 7 }],
    ["no proof of the weights", tickets(rows), { weights: undefined }],
    ["corrected labels", tickets(rows.map(({ text }) => ({ text, truth: { team: text } }))), {}],
    ["renumbered copies", tickets(rows.map(({ text, truth }) => ({ text: `#77 ${text.toUpperCase()}`, truth }))), {}],
  ])("is refused after %s, with advice that works", async (_name, chain, options) => {
    const { search } = folder();
    await search(tickets(rows), knowing());
    const refusal = await search(chain, knowing(), options).catch(({ message }) => message);
    expect(refusal).toMatch(/none is fresh.*Add new ones/);
    expect(refusal).not.toMatch(/regrade|--overwrite/);
  });

  test.each(["a.yaml", "b.yaml"])("is refused after a patch for one confirmed row, with --out %s", async (out) => {
    const { search, confirmedTexts } = folder();
    await search(tickets(rows), knowing());
    const last = confirmedTexts().at(-1);
    const chain = tickets(rows, { input: (text) => (text === last ? text.toLowerCase() : text) });
    await expect(search(chain, knowing(), { out })).rejects.toThrow(/none is fresh/);
  });

  test("is refused after the log is deleted", async () => {
    const { search, logs, path } = folder();
    await search(tickets(rows), knowing());
    rmSync(path(logs()[0]));
    await expect(search(tickets(rows), knowing())).rejects.toThrow(/none is fresh/);
  });

  test("confirms on every row that is added, and on no other", async () => {
    const { search, confirmedTexts } = folder();
    await search(tickets(rows), knowing());
    const { confirmed } = await search(tickets([...rows, ...distinctTickets(10, 100)], patched), knowing());
    expect(confirmed.endToEnd.total).toBe(10);
    expect(new Set(confirmedTexts()).size).toEqual(11 + 10);
  });

  test("gets other documents from a generator", async () => {
    const { search, confirmedTexts } = folder();
    const generate = ({ random }) => distinctTickets(1, random.int(1, 1e9))[0];
    await search(tickets(undefined, { generate }), knowing(), { docs: 5 });
    await search(tickets(undefined, { generate, ...patched }), knowing(), { docs: 5, out: "b.yaml" });
    expect(new Set(confirmedTexts()).size).toBe(10);
  });

  test("respects the record of an earlier release", async () => {
    const { search, write } = folder();
    const confirmed = rows.slice(2).map(({ text }) => textHash(text));
    write("optimize-used.json", JSON.stringify({ format: 1, searches: { a1: { seen: [], confirmed } } }));
    expect((await search(tickets(rows), knowing())).confirmed.endToEnd.total).toBe(2);
  });
});

test("the rows of a search that never ended are not confirmed on", async () => {
  const { search, confirmedTexts } = folder();
  const { model, signal } = stoppedAt(3);
  await expect(search(tickets(distinctTickets(18)), model, { signal })).rejects.toThrow(/did not finish/);
  await search(tickets(distinctTickets(18)), knowing(), { seed: 7, tune: 1, out: "b.yaml" });
  expect(confirmedTexts().filter((text) => model.asked.includes(text))).toEqual([]);
});

test("a confirmation that is cut short goes on with its own rows", async () => {
  const { search, logs } = folder();
  const { model, signal } = stoppedAt(4 + 5);
  const cut = await search(tickets(distinctTickets(18)), model, { signal, weights: undefined });
  const { confirmed } = await search(tickets(distinctTickets(18)), knowing(), { weights: undefined });
  expect(cut.confirmed.documents.graded).toBeLessThan(11);
  expect(confirmed.endToEnd.passed).toBe(11);
  expect(logs()).toHaveLength(1);
});

test("a user's folder with the name of the replies' folder is left as it is", async () => {
  const { search, path, write, read } = folder();
  mkdirSync(path("a.calls"));
  write("a.calls/first.txt", "A call.");
  await search(tickets(distinctTickets(6)), knowing());
  expect(readdirSync(path("a.calls"))).toEqual(["first.txt"]);
  expect(read("a.calls/first.txt")).toBe("A call.");
  expect(existsSync(path("a.calls-2"))).toBe(false);
});

test("a user's file with the name of the record is left as it is", async () => {
  const { search, write, read } = folder();
  write("optimize-used.json", '{"mine": true}');
  await expect(search(tickets(distinctTickets(6)), knowing())).rejects.toThrow(/move it/);
  expect(read("optimize-used.json")).toBe('{"mine": true}');
});
