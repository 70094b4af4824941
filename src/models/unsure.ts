import { present } from "../base/lists.js";
import type { Reply } from "./model.js";

// The probabilities of a reply's tokens would be most of a log, so only those of the tokens in doubt are kept.

const SURE = -0.0005;
/** A server may lose some entries, so a token need not end just where the next begins. */
const MOST_LOST_CHARACTERS = 24;

/** Undefined if the tokens are not those of this text. It works back from the end, since unmarked thinking comes first. */
export function unsureIn(text: string, logprobs: NonNullable<Reply["logprobs"]>): Reply["unsure"] {
  const unsure: NonNullable<Reply["unsure"]> = [];
  let [cursor, matched] = [text.length, 0];
  for (let index = logprobs.length - 1; index >= 0 && cursor > 0; index--) {
    const { token, logprob } = present(logprobs[index], "token");
    const from = Math.max(0, cursor - token.length - MOST_LOST_CHARACTERS);
    const found = token === "" ? -1 : text.slice(from, cursor).lastIndexOf(token);
    // A token that is only some bytes of a character has no text of its own.
    const [start, end] = found >= 0 ? [from + found, from + found + token.length] : [cursor - 1, cursor];
    const isInText = found >= 0 || /\P{ASCII}/u.test(text.charAt(cursor - 1));
    if (isInText && logprob < SURE) unsure.push([start, end, Number(Math.max(logprob, -100).toFixed(4))]);
    if (found >= 0) [cursor, matched] = [start, matched + token.length];
  }
  return 3 * matched >= text.length && matched > 0 ? unsure.reverse() : undefined;
}
