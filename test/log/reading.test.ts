import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mock, readLog, run, summarize } from "../../src/index.js";
import { graded } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { notQuick } from "../helpers/quick.js";
import { eachRecord, reversed } from "../helpers/resave.js";

const model = mock({ inject: ["extract_items=wrong_value@0.5", "categorize=format_error@0.5"] });
const utf16 = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");

describe("a log reads and resumes the same with", async () => {
  const whole = summarize(await run({ model, docs: 9 }));
  const ways = [
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["CR", (text) => text.replaceAll("\n", "\r")],
    ["a BOM", (text) => `\ufeff${text}`],
    ["UTF-16 from PowerShell", utf16],
    ["big-endian UTF-16", (text) => utf16(text).swap16()],
    ["UTF-16 and a torn last line", (text) => utf16(`${text}{"type":"call","docu`).subarray(0, -1)],
    ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
    ["no last newline", (text) => text.trimEnd()],
    ["zero bytes after a power cut", (text) => `${text}\0\0\0\0`],
    ["reordered keys", eachRecord(reversed)],
    ["unknown fields", eachRecord((record) => ({ note: "mine", ...record }))],
  ];
  test.each(ways)("%s", async (_name, resave) => {
    const partial = await graded(model, { docs: 9, maxCalls: 68 });
    const copy = project().write("copy.jsonl", resave(readFileSync(partial.out, "utf8")));
    expect(summarize(await readLog(copy))).toEqual(partial.summary);
    await run({ model, docs: 9, out: copy });
    expect(summarize(await readLog(copy))).toEqual(whole);
  });
});

describe("a log is refused, with its file, line and cause, and is left as it is, for", () => {
  const atLine = (number, change) => (text) =>
    text
      .split("\n")
      .flatMap((line, index) => (index + 1 === number ? change(line) : line))
      .join("\n");
  const damages = [
    ["a damaged line in the middle", atLine(5, (line) => line.slice(0, 50)), /line 5: damaged: it is not valid JSON/],
    ["the same with CRLF", (text) => atLine(5, () => "{")(text).replaceAll("\n", "\r\n"), /line 5: damaged/],
    [
      "a wrong field",
      atLine(5, (line) => line.replace('"success"', '"fine"')),
      /line 5: damaged: attempts\[0\].outcome/,
    ],
    ["a missing call", atLine(4, () => []), /line 4: a call that it grades is missing/],
    ["a missing step", atLine(5, () => []), /line 5: document 1 is at step extract_dates/],
    ["a repeated line", atLine(4, (line) => [line, line]), /line 5: it repeats/],
    ["two logs in one file", (text) => text + text, /line 20: a second run/],
    ["a note at its end", (text) => `${text}my note\n`, /line 20: damaged/],
    ["lost line ends", (text) => text.replaceAll("\n", ""), /line 1: damaged/],
    ["a newer format", atLine(1, (line) => line.replace(/"format":\d/, '"format":9')), /line 1: .*format 9.*Upgrade/],
    ["other JSON lines", () => '{"id": 1}\n', /line 1: this is not a chaingrade log/],
    ["a line of prose", () => "Dear diary", /line 1: this is not a chaingrade log/],
    ["an endless line", () => "x".repeat(66 * 2 ** 20), /line 1: longer than the limit/],
  ];
  test.each(damages)("%s", async (name, damage, message) => {
    if (name === "an endless line") notQuick();
    const content = damage(readFileSync((await graded(mock())).out, "utf8"));
    const path = project().write("bad.jsonl", content);
    await expect(readLog(path)).rejects.toThrow(new RegExp(`bad.jsonl, ${message.source}`));
    await expect(run({ model: mock(), out: path })).rejects.toThrow(message);
    expect(readFileSync(path, "utf8") === content).toBe(true);
  });
});
