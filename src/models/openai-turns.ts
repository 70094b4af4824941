// The messages of a request, as Chat Completions takes them.

import type { Part } from "./messages.js";
import { argumentsJson, isMadeUpId, partsOfContent, shortId } from "./messages.js";
import type { Message, Prompt } from "./model.js";

const idFor = (id: string | undefined, index = 0): string =>
  id === undefined ? `call${String(index).padStart(5, "0")}` : isMadeUpId(id) ? shortId(id) : id;

const callsOf = ({ toolCalls }: Message) =>
  toolCalls?.map((call, index) => ({
    id: idFor(call.id, index),
    type: "function",
    function: { name: call.name, arguments: argumentsJson(call) },
  }));

const partOf = ({ text, image }: Part): object =>
  image === undefined ? { type: "text", text } : { type: "image_url", image_url: { url: image } };

export function openaiTurns({ messages }: Prompt): object[] {
  const turns: object[] = [];
  let resultImages: Part[] = [];
  for (const [index, message] of messages.entries()) {
    const { role, content, resultOf, images, thinking, name } = message;
    const next = messages[index + 1];
    if (resultOf) {
      turns.push({ role: "tool", tool_call_id: idFor(resultOf.id), content });
      // A tool's message cannot hold an image, so those follow in a user's, once all the results have been given.
      resultImages.push(...(images ?? []).map((image) => ({ image })));
      if (next?.resultOf || resultImages.length === 0) continue;
      turns.push({ role: "user", content: resultImages.map(partOf) });
      resultImages = [];
      continue;
    }
    const calls = callsOf(message);
    const parts = images && partsOfContent(message).map(partOf);
    // llama.cpp reads earlier thinking under the first of these names, and Ollama and vLLM under the second.
    turns.push({
      role,
      name,
      content: parts ?? content,
      reasoning_content: thinking,
      reasoning: thinking,
      tool_calls: calls,
    });
    // Each call needs a result. The calls of an example never ran, so they get a dummy one.
    if (next && !next.resultOf)
      turns.push(...(calls ?? []).map(({ id }) => ({ role: "tool", tool_call_id: id, content: "done" })));
  }
  return turns;
}
