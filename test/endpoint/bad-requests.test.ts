import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { leavesOf, valueAt } from "../../src/base/json.js";
import { BadRequest } from "../../src/endpoint/apis/api.js";
import { startEndpoint } from "../../src/endpoint/server.js";
import { APIS, asAgent, requestIn, send } from "../helpers/endpoint.js";

/** The message of an error, if it has the form of this API. */
function messageIn(api, json) {
  if (api === "ollama") return json.error;
  return (api === "anthropic" ? json.type === "error" : "code" in json.error) && json.error.type && json.error.message;
}

/** An endpoint that answers every request which it can read, and collects any error but a refusal. */
async function lenientEndpoint() {
  const endpoint = await startEndpoint();
  onTestFinished(endpoint.close);
  const crashes = [];
  const { ollamaHost } = endpoint.open({
    chat: async () => ({ id: "1", text: "Hi", toolCalls: [], isCutOff: false }),
    fail: (error) => (error instanceof BadRequest ? error : { status: 500, message: String(crashes.push(error)) }),
  });
  return { ollamaHost, crashes };
}

describe.each(Object.keys(APIS))("%s", (api) => {
  const { route } = APIS[api];
  test.each([
    ["not JSON", route, "{oops", 400, /not valid JSON/],
    ["a list", route, "[]", 400, /The body: .*expected object/],
    ["a wrong type", route, { ...requestIn(api), stream: "yes" }, 400, /^stream: /],
    ["too deep", route, `${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`, 400, /nests more than 64/],
    ["too large", route, JSON.stringify({ text: "x".repeat(17 * 2 ** 20) }), 413, /over the limit of 16 MiB/],
    ["an unknown route", `${route}/other`, {}, 404, /does not serve .*\/other/],
  ])("%s gets an error in this API's form", async (_name, path, body, status, cause) => {
    const reply = await send((await lenientEndpoint()).ollamaHost + path, body);
    expect(reply.status).toBe(status);
    expect(messageIn(api, reply.json)).toMatch(cause);
  });

  test("no damaged request crashes the parser", async () => {
    const { ollamaHost, crashes } = await lenientEndpoint();
    const paths = leavesOf(requestIn(api)).flatMap(({ path }) => path.map((_key, depth) => path.slice(0, depth + 1)));
    const fields =
      "tool_choice response_format text reasoning thinking think format options thread previous_response_id seed stop".split(
        " ",
      );
    const path = fc.constantFrom(...paths, ...fields.map((field) => [field]));
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(undefined, "", [], {}, [null], [{}], "__proto__", { type: "constructor" }, 1e30),
    );
    const statuses = new Set();
    for (const changes of fc.sample(fc.array(fc.tuple(path, value), { minLength: 1, maxLength: 3 }), {
      seed: 2,
      numRuns: 400,
    })) {
      const body = structuredClone(requestIn(api));
      for (const [keys, part] of changes)
        Reflect.set(Object(valueAt(body, keys.slice(0, -1))), keys.at(-1), structuredClone(part));
      const { status, json } = await send(ollamaHost + route, body);
      statuses.add(status);
      if (status !== 200) expect(messageIn(api, json), JSON.stringify(body)).toMatch(/\w/);
    }
    expect(crashes).toEqual([]);
    expect([...statuses]).toEqual(expect.arrayContaining([200, 400]));
  });
});

test("a refused request stops the run once the agent has had its error, since the result is not the model's", async () => {
  const { value, error } = await asAgent(
    "ollama",
    () => ({}),
    ({ baseURL }) => send(`${baseURL}/responses`, { input: "Hi", tools: [{ type: "web_search" }] }),
  );
  expect(value.status).toBe(400);
  expect(error.message).toMatch(/refused a request of the agent \(POST \/v1\/responses\)\. tools\[0\]\.type/);
});
