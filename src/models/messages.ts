// What the endpoint and both server APIs need to know about the messages of an agent.

import { parseExactly } from "../base/exact-json.js";
import { canonicalJson, fingerprint, isRecord, nestsDeeperThan, tryParseJson } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Message, NativeCall } from "./model.js";

export type Part = { text: string; image?: undefined } | { image: string; text?: undefined };

/** The texts of a message are joined by line breaks, and its images keep their places among them. */
export function contentOfParts(parts: readonly Part[]): Pick<Message, "content" | "images" | "imagesAt"> {
  let content = "";
  const [images, imagesAt]: [string[], number[]] = [[], []];
  for (const { text, image } of parts) {
    if (image === undefined) content += content && text ? `\n${text}` : text;
    else imagesAt[images.push(image) - 1] = content.length;
  }
  if (images.length === 0) return { content };
  return imagesAt[0] === content.length ? { content, images } : { content, images, imagesAt };
}

/** The inverse of `contentOfParts`. */
export function partsOfContent({ content, images = [], imagesAt = [] }: Message): Part[] {
  const parts: Part[] = [];
  let from = 0;
  const addTextUpTo = (end: number): void => {
    if (end > from) parts.push({ text: content.slice(from > 0 ? from + 1 : 0, end) });
    from = end;
  };
  for (const [index, image] of images.entries()) {
    addTextUpTo(imagesAt[index] ?? content.length);
    parts.push({ image });
  }
  addTextUpTo(content.length);
  return parts;
}

/** A call from the JSON text of its arguments. Text that holds no object stands for the arguments as it is. */
export function callFromJson(name: string, json: string, id?: string | null): NativeCall {
  const parsed = tryParseJson(json || "{}");
  const isUsable = isRecord(parsed) && !nestsDeeperThan(parsed, LIMITS.replyNesting);
  const isRespelled = isUsable && JSON.stringify(parsed) !== json;
  return { name, arguments: isUsable ? parsed : json, ...(id && { id }), ...(isRespelled && { json }) };
}

export function argumentsJson({ json, arguments: given = {} }: NativeCall): string {
  return json ?? (typeof given === "string" ? given : JSON.stringify(given));
}

/** For an API that takes the arguments only as an object. Write the result with `exactJson`. */
export function argumentsObject(call: NativeCall): unknown {
  const parsed = parseExactly(argumentsJson(call));
  return isRecord(parsed) ? parsed : {};
}

/** The id of a call that came without one: in the reply to the request `key`, or in the message of this index. */
export const madeUpId = (place: string | number, call: number): string =>
  `call_${String(place).replace(".", "")}_${call}`;

export const isMadeUpId = (id = ""): boolean => /^call_([\da-f]{17,}|\d+)_\d+$/.test(id);

/** Nine letters and digits, which is the only form of id that Mistral's templates take. */
export const shortId = (of: unknown): string => fingerprint(of, 9);

/**
 * The messages without what differs between two runs of one conversation: the random ids that servers and clients give
 * to tool calls, and the spacing of their arguments. Requests are compared in this form.
 */
export function comparableMessages(messages: Message[]): Message[] {
  const ids = new Map<string | undefined, string>();
  const comparableCall = ({ json, ...call }: NativeCall, index: number, at: number): NativeCall => {
    const id = call.id && isMadeUpId(call.id) ? call.id : madeUpId(index, at);
    ids.set(call.id, id);
    return Object.assign(call, { id }, json && /\d{16}/.test(json) && { json: json.replace(/\s/g, "") });
  };
  return messages.map((message, index) => {
    const { toolCalls, resultOf } = message;
    if (toolCalls) return { ...message, toolCalls: toolCalls.map((call, at) => comparableCall(call, index, at)) };
    if (resultOf) return { ...message, resultOf: { ...resultOf, id: ids.get(resultOf.id) } };
    // Some frameworks write their calls and results into the text, ids and all.
    const { content } = message;
    return content.includes("id") && index > 1 ? { ...message, content: content.replace(WRITTEN_ID, "") } : message;
  });
}

const WRITTEN_ID = /(?<=\{'id': ')[\w-]+(?=', 'type': 'function')|(?<=^Call id: )[\w-]+$/gm;

export const sameCall = (a: NativeCall, b: NativeCall): boolean =>
  a.name === b.name && canonicalJson(a.arguments ?? {}) === canonicalJson(b.arguments ?? {});
