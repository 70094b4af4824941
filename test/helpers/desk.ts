import { defineAgent } from "../../src/index.js";

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
export const FINAL = object({ refund: { type: "number" } });
const DESK_TOOLS = [
  { name: "lookup", description: "Finds an order.", parameters: object({ order: { type: "integer" } }) },
  { name: "policy", description: "Gives the policy.", parameters: object({}) },
  { name: "final_result", description: "Gives the answer.", parameters: FINAL },
];

const priceOf = (order) => 30 + 10 * order;
const ticket = (order) => ({ text: `Please refund order ${order}.`, truth: { order, refund: priceOf(order) } });

/** A tool loop that complains of a bad reply, as frameworks do, and gives up at the second. */
export async function handleAtDesk(text, baseURL, fields = {}, idFor = (id) => id) {
  const messages = [
    { role: "system", content: "You handle refunds." },
    { role: "user", content: text },
  ];
  const tools = DESK_TOOLS.map((tool) => ({ type: "function", function: tool }));
  for (let errors = 0; errors < 2; ) {
    const body = JSON.stringify({ model: "small", messages, tools, tool_choice: "required", ...fields });
    const { message } = (await (await fetch(`${baseURL}/chat/completions`, { method: "POST", body })).json())
      .choices[0];
    if (fields.response_format && !message.tool_calls) return JSON.parse(message.content);
    const [call] = message.tool_calls ?? [];
    const { name, arguments: json = "{}" } = call?.function ?? {};
    const { order, refund } = JSON.parse(json);
    if (name === "final_result" && typeof refund === "number") return { refund };
    const result = {
      lookup: typeof order === "number" && `The price is ${priceOf(order)}.`,
      policy: "Refund in full.",
    }[name];
    if (!result) errors++;
    const id = call && idFor(call.id);
    messages.push(
      { role: "assistant", content: message.content, tool_calls: call && [{ ...call, id }] },
      call
        ? { role: "tool", tool_call_id: id, content: result || "Error: bad call." }
        : { role: "user", content: "Error: call a tool." },
    );
  }
  throw new Error("Too many bad replies");
}

export const deskAgent = (definition = {}, fields = {}, idFor = undefined) =>
  defineAgent({
    name: "desk",
    generate: ({ id, random }) => ticket(definition.version ? random.int(1, 1e6) : id),
    run: (text, { baseURL }) => handleAtDesk(text, baseURL, fields, idFor),
    expect: ({ refund }) => ({ refund }),
    ...definition,
  });

/** What the desk's request shows: its order, the prices that it has been told, and the call that would be right now. */
export function situationIn(messages) {
  const start = messages.findLastIndex(({ content }) => /^Please refund/.test(content));
  const own = messages.slice(start);
  const order = Number(/order (\d+)/.exec(own[0].content)[1]);
  const results = own.flatMap(({ content }) => /^The price is (\d+)/.exec(content ?? "")?.[1] ?? []);
  const right =
    results.length > 0
      ? { name: "final_result", arguments: { refund: Number(results[0]) } }
      : { name: "lookup", arguments: { order } };
  return {
    order,
    results,
    right,
    turns: own.filter(({ role }) => role === "assistant").length,
    hasExamples: start > 1,
  };
}

/** A model for the desk that is right, except where `err(situation)` gives a reply. */
export function clerk(err = () => false, name = "clerk") {
  const requests = [];
  return {
    name,
    requests,
    async chat(request) {
      requests.push(request);
      const situation = situationIn(request.messages);
      const reply = err({ ...situation, document: request.tag.document, request }) || { toolCalls: [situation.right] };
      return { text: "", promptTokens: 10, outputTokens: 5, seconds: 1, ...reply };
    },
  };
}
