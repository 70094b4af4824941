// JSON as a user's file holds it.
import { messageOf, SetupError } from "../base/errors.js";
import { nestsDeeperThan, parseWithAllDigits } from "../base/json.js";
import { LIMITS } from "../base/limits.js";

/**
 * An integer that is too long for a number becomes a string of its digits. `firstLine` is where the text starts in its
 * file.
 */
export function parseJsonText(path: string, text: string, firstLine = 1): unknown {
  try {
    const value: unknown = JSON.parse(text);
    if (nestsDeeperThan(value, LIMITS.replyNesting)) throw new Error("it nests too deeply");
    // Most files hold no such integer, and this spares them a second pass.
    return /\d{16}/.test(text) ? parseWithAllDigits(text) : value;
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = firstLine + text.slice(0, Number(position ?? 0)).split("\n").length - 1;
    const place = position === undefined && text.includes("\n") ? path : `${path}, line ${line}`;
    throw new SetupError(
      `${place}: not valid JSON (${messageOf(error)}). Check its quotes and commas; comments are not allowed.`,
    );
  }
}
