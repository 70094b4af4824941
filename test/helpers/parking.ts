import { project } from "./cli.js";
import { fakeServer } from "./fake-server.js";

/** A chain's file: a model reads the hours, and code works out the fee. Each part can be replaced by other source. */
export const parkingSource = ({
  head = "",
  version = "1",
  input = "(text) => text",
  schema = "z.object({ hours: z.number() })",
  fee = "3 * hours",
  more = "",
} = {}) => `
import { defineChain, defineTool, z } from "chaingrade";
${head}
export default defineChain({ name: "parking", version: "${version}", cases: [{ text: "Parked 1 hours", truth: 1 }] })
  .step({ name: "read", input: ${input}, instructions: "Read.", schema: ${schema}, expect: (_text, hours) => ({ hours }) })
  ${more}
  .step({
    name: "fee", input: (_text, { read }) => read, instructions: "Charge.", schema: z.object({ fee: z.number() }),
    compute: ({ hours }) => ({ fee: ${fee} }),
  });`;

/** A step for `more`, whose tool adds a line to charged.log each time that it runs. */
export const CHARGING = {
  head: 'import { appendFileSync } from "node:fs";',
  more: `.step({
    name: "charge", input: (_text, { read }) => read, instructions: "Call.",
    tools: [defineTool({ name: "charge", description: "Charges", parameters: z.object({ hours: z.number() }),
      run: ({ hours }) => appendFileSync("charged.log", hours + "\\n") })],
    compute: ({ hours }) => ({ tool_calls: [{ name: "charge", arguments: { hours } }] }),
  })`,
};

/** A folder with that chain and its set-up, and a server whose model answers with the first number of a text. */
export async function parkingProject(source = {}, reply = (text) => ({ hours: Number(/\d+/.exec(text)?.[0] ?? 0) })) {
  const onChat = ({ body, say }) => say(JSON.stringify(reply(body.messages.at(-1).content)));
  const server = await fakeServer({ onChat, docs: 0 });
  const here = project();
  here.write("chain.ts", parkingSource(source));
  here.write("setup.yaml", "model: fake\nmitigation: code\nmax-tokens: 700\ncontext: 2048\n");
  const apply = (flags = "--documents inbox") =>
    here.cli(`apply --chain chain.ts --setup setup.yaml --host ${server.host} --no-cache --json ${flags}`);
  /** Each row of answers.jsonl by its id, as its fee, or else as its status and reason. */
  const results = () =>
    Object.fromEntries(
      here
        .records("answers.jsonl")
        .map(({ id, status, answer, reason }) => [id, status === "answered" ? answer.fee : `${status}: ${reason}`]),
    );
  return { ...here, server, apply, results };
}
