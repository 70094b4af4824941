import { expect, test } from "vitest";
import { APIS, asAgent, PAIRS, requestIn } from "../helpers/endpoint.js";

const open = ({ ollamaHost }, api) =>
  fetch(ollamaHost + APIS[api].route, { method: "POST", body: JSON.stringify({ ...requestIn(api), stream: true }) });

/** Reads a stream until `isEnough` takes the text so far, and gives a function that reads the rest. */
async function readUntil(response, isEnough) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  const read = async (isDone) => {
    while (!isDone(text)) {
      const { done, value } = await reader.read();
      if (done) break;
      text += value;
    }
    return text;
  };
  return { start: await read(isEnough), rest: () => read(() => false) };
}

test.each(PAIRS)(
  "from $from to $to, the first word arrives while the server still holds the last",
  async ({ from, to }) => {
    const { promise: pause, resolve } = withResolvers();
    const { value } = await asAgent(
      to,
      () => ({ text: "Firstly, then: lastly", pause }),
      async (address) => {
        const { start, rest } = await readUntil(await open(address, from), (text) => text.includes("Firstly"));
        resolve();
        return { start, all: await rest() };
      },
    );
    expect(value.start).not.toContain("lastly");
    expect(value.all).toContain("lastly");
  },
);

test.each(Object.keys(APIS))(
  "%s: while a reply is checked, the agent gets headers and keep-alives, and no word of it",
  async (api) => {
    const { promise: pause, resolve } = withResolvers();
    const setup = { mitigation: "vote" };
    const { value } = await asAgent(
      "ollama",
      () => ({ text: "Firstly, then: lastly", pause }),
      async (address) => {
        const { start, rest } = await readUntil(await open(address, api), (text) =>
          /keep-alive|ping|"content":""/.test(text),
        );
        resolve();
        return { start, all: await rest() };
      },
      { setup },
    );
    expect(value.start).not.toContain("Firstly");
    expect(value.all).toContain("Firstly, then: lastly");
  },
);

test.each([
  ["Firstly, then: lastly", 1, 0],
  ["Another reply", 0, 1],
])(
  "a stream that breaks off goes on only if the server's next try starts the same: %s",
  async (text, graded, infra) => {
    let tries = 0;
    const { promise: heard, resolve } = withResolvers();
    const say = (_body, response) =>
      tries++ > 0 ? { text } : { text: "Firstly, then: lastly", pause: heard.then(() => response.destroy()) };
    const { value, summary } = await asAgent("ollama", say, async (address) => {
      const { rest } = await readUntil(await open(address, "chat"), (said) => said.includes("Firstly"));
      resolve();
      return rest();
    });
    expect(summary.documents).toMatchObject({ graded, infra });
    if (graded) expect(value.match(/Firstly|lastly/g)).toEqual(["Firstly", "lastly"]);
  },
);

function withResolvers() {
  const own = {};
  own.promise = new Promise((resolve) => Object.assign(own, { resolve }));
  return own;
}
