// JSON that is only passed on must keep its integers beyond 2^53, such as ids, which JSON.parse would round.

import { randomUUID } from "node:crypto";
import { nestsDeeperThan, tryParseJson, withLongIntegersQuoted } from "./json.js";
import { LIMITS } from "./limits.js";

/** Stands before the digits while they pass through JSON as a string. No text from outside can know it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
let isWritingExactly = false;

class LongInteger {
  constructor(private readonly digits: string) {}

  toJSON(): string | number {
    return isWritingExactly ? MARK + this.digits : Number(this.digits);
  }
}

/** As `tryParseJson`, but `exactJson` can write the result again with all its digits. */
export function parseExactly(source: string): unknown {
  const plain = tryParseJson(source);
  if (plain === undefined || !/\d{16}/.test(source) || nestsDeeperThan(plain, 2 * LIMITS.replyNesting)) return plain;
  return JSON.parse(withLongIntegersQuoted(source, MARK), (_key, value) =>
    typeof value === "string" && value.startsWith(MARK) ? new LongInteger(value.slice(MARK.length)) : value,
  );
}

export function exactJson(value: unknown): string {
  isWritingExactly = true;
  try {
    return JSON.stringify(value).replace(MARKED, "$1");
  } finally {
    isWritingExactly = false;
  }
}
