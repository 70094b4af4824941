import type { Prompt } from "./model.js";

// A token is taken to be a digit, up to six letters or up to two marks. That slightly overestimates, even for small
// vocabularies.
const PIECE = /\d|[A-Za-z]{1,6}|[!-/:-@[-`{-~]{1,2}|\n| (?=\d)|\S/gu;
const PER_MESSAGE = 6;

/** A guess, for sizing a context and for the mock. Servers offer no way to count before a call. */
export function estimateTokens(text: string): number {
  let pieces = 0;
  while (PIECE.test(text)) pieces++;
  return pieces;
}

export function estimatePromptTokens({ messages, tools }: Prompt): number {
  const texts = [
    ...messages.map((m) => m.content + (m.toolCalls ? JSON.stringify(m.toolCalls) : "")),
    ...(tools ? [JSON.stringify(tools)] : []),
  ];
  return texts.reduce((total, text) => total + PER_MESSAGE + estimateTokens(text), 0);
}
