import fc from "fast-check";
import { expect, test } from "vitest";
import { copyOf } from "../../src/base/copy.js";
import { areJsonTwins, asJson, asOwnJson, canonicalJson, contentOf, jsonText } from "../../src/base/json.js";

const anything = fc.anything({ withBigInt: true, withDate: true, withMap: true, maxDepth: 3 });

test("the quick way to JSON gives what the general one gives", () => {
  fc.assert(
    fc.property(anything, (value) => {
      expect(jsonText(value)).toBe(JSON.stringify(value, (_key, part) => contentOf(part)));
      expect(asOwnJson(value)).toStrictEqual(asJson(value));
    }),
  );
});

test("a Set is written as its entries, also once a chart has been drawn", async () => {
  await import("vega-lite");
  const value = { a: [new Set([1n])], b: new Map([["c", new Set([new Set([2])])]]) };
  for (const write of [jsonText, canonicalJson]) {
    expect(write(value)).toBe('{"a":[["1"]],"b":{"c":[[2]]}}');
    expect(write(new Set(["x"]))).toBe('["x"]');
  }
});

test.each([
  [true, { a: [1, "x", null] }, { a: [1, "x", null] }],
  [false, { a: 1, b: 2 }, { b: 2, a: 1 }],
  [false, [1], [1, 2]],
  [false, { a: 1 }, { a: "1" }],
  [false, [], {}],
  [false, { at: new Date(0) }, { at: new Date(0) }],
  [false, { a: undefined }, { a: undefined }],
])("areJsonTwins is %s for %j and %j", (areTwins, a, b) => {
  expect(areJsonTwins(a, b)).toBe(areTwins);
});

test("a value that holds itself is copied as one, and is refused as JSON", () => {
  const node = { parts: [] };
  node.parts.push(node);
  const copy = copyOf(node);
  expect(copy).not.toBe(node);
  expect(copy.parts[0]).toBe(copy);
  expect(() => jsonText(node)).toThrow(/circular/);
});
