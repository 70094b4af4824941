import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replyStore } from "../../src/models/reply-store.js";
import { project } from "../helpers/cli.js";

/** Keys that all fall into one shard. */
const keyOf = (n) => `ab${n}`.padEnd(64, "f");
const replyOf = (text) => ({ text, stop: "stop", promptTokens: 1, outputTokens: 1, seconds: 1, clock: "server" });

test("two stores in one folder find each other's replies, and the newest of a key", () => {
  const folder = project().path("cache");
  const [one, other] = [replyStore(folder), replyStore(folder)];
  expect(one.get(keyOf(1))).toBeUndefined();
  other.set(keyOf(2), replyOf("old"));
  one.set(keyOf(1), replyOf("Zürich €\u2028"));
  other.set(keyOf(2), replyOf("new"));
  for (const store of [one, other, replyStore(folder)]) {
    expect(store.get(keyOf(1))).toEqual(replyOf("Zürich €\u2028"));
    expect(store.get(keyOf(2))).toEqual(replyOf("new"));
  }
});

test.each([30, 66, 100, 131, 140])("an entry that is torn after %i bytes loses no other", (length) => {
  const folder = project().path("cache");
  replyStore(folder).set(keyOf(1), replyOf("before"));
  appendFileSync(join(folder, "ab.replies"), `\n${keyOf(2)}\n${keyOf(0)}\n{"text":"torn"}`.slice(0, length));
  replyStore(folder).set(keyOf(3), replyOf("after"));
  expect([1, 2, 3].map((n) => replyStore(folder).get(keyOf(n))?.text)).toEqual(["before", undefined, "after"]);
});

test("a store goes on after its folder is deleted", () => {
  const folder = project().path("cache");
  const store = replyStore(folder);
  store.set(keyOf(1), replyOf("gone"));
  rmSync(folder, { recursive: true });
  store.set(keyOf(2), replyOf("kept"));
  expect([1, 2].map((n) => store.get(keyOf(n))?.text)).toEqual([undefined, "kept"]);
});
