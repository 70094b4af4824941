import { describe, expect, test } from "vitest";
import { ollama, openai } from "../../src/index.js";
import { measured } from "../../src/models/measured.js";
import { until } from "../helpers/cli.js";
import { fakeServer, json } from "../helpers/fake-server.js";
import { ask, request } from "../helpers/requests.js";

const saying = (content) => ({
  messages: [
    { role: "system", content: "Be brief." },
    { role: "user", content },
  ],
});

/**
 * As Ollama does, it hangs every call after a parser error, and unloads only while no call holds the model.
 * It unloads late, too: at the look at its loaded models that `looks` numbers.
 */
async function hangingServer({ looks = 3 } = {}) {
  let isHanging = false;
  let left = looks;
  const server = await fakeServer({
    docs: 0,
    routes: {
      "/api/ps": () => {
        const isAskedTo = server.requests.some(({ body }) => body?.keep_alive === 0);
        if (isAskedTo && server.open === 0 && --left <= 0) isHanging = false;
        return { models: isHanging ? [{ name: "fake:latest" }] : [] };
      },
    },
    onChat: ({ body }, response) => {
      const said = body.messages[1].content;
      if (said === "garble") {
        isHanging = true;
        return json(response, 500, { error: "unexpected end of JSON input" });
      }
      return isHanging || (said === "queued" && left === looks);
    },
  });
  return server;
}

describe.each([
  ["/api/chat", ollama],
  ["/v1", openai],
])("after a parser error on Ollama's %s", (_api, connect) => {
  test("the next call waits until the model has gone", async () => {
    const model = connect({ model: "fake", host: (await hangingServer()).host });
    expect((await ask(model, saying("garble"))).stop).toBe("unparsed_call");
    expect((await ask(model)).stop).toBe("stop");
  });

  test("a call that was under way is sent again, and the garbled one is not", async () => {
    const server = await hangingServer();
    const model = connect({ model: "fake", host: server.host });
    const queued = ask(model, saying("queued"));
    await until(() => server.open === 1);
    await ask(model, saying("garble"));
    expect((await queued).stop).toBe("stop");
    expect(server.calls.map(({ body }) => body.messages[1].content)).toEqual(["queued", "garble", "queued"]);
  });

  test("a model that never goes still gives its reply, and the call that hangs is nobody's mistake", async () => {
    const model = connect({ model: "fake", host: (await hangingServer({ looks: Infinity })).host, timeout: 2 });
    expect((await ask(model, saying("garble"))).stop).toBe("unparsed_call");
    await expect(ask(model)).rejects.toMatchObject({ reason: "timeout" });
  });

  test("a signal ends the wait", async () => {
    const server = await hangingServer({ looks: Infinity });
    const stop = new AbortController();
    const model = measured(connect({ model: "fake", host: server.host }));
    const ended = model.chat(request(saying("garble")), stop.signal).catch((error) => error);
    await until(() => server.requests.some(({ body }) => body?.keep_alive === 0));
    stop.abort("stopped");
    expect(await ended).toBe("stopped");
  });
});

test("a server that is not Ollama is never told to unload, and keeps its other calls", async () => {
  const held = [];
  const server = await fakeServer({
    docs: 0,
    routes: { "/api/ps": undefined },
    onChat: (call, response) =>
      call.body.messages[1].content === "garble"
        ? json(response, 500, { error: "Failed to parse tool call arguments" })
        : held.push(call),
  });
  const model = openai({ model: "fake", host: server.host });
  const beside = ask(model);
  await until(() => held.length === 1);
  expect((await ask(model, saying("garble"))).stop).toBe("unparsed_call");
  held[0].say("Hello");
  expect((await beside).text).toBe("Hello");
  expect(server.requests.map(({ url }) => url)).not.toContain("/api/chat");
});
