import { expect, test } from "vitest";
import { readTextFile } from "../../src/base/files.js";
import { project } from "../helpers/cli.js";

const read = (bytes) => readTextFile(project().write("a.txt", bytes));
const utf16 = (text) => Buffer.from(text, "utf16le");
const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16 with a BOM": (text) => utf16(`\ufeff${text}`),
  "big-endian UTF-16 with a BOM": (text) => utf16(`\ufeff${text}`).swap16(),
  "UTF-16 without one": utf16,
  "big-endian UTF-16 without one": (text) => utf16(text).swap16(),
  "Windows-1252": (text) => Buffer.from(text.replaceAll("€", "\x80").replaceAll("’", "\x92"), "latin1"),
};
const TEXTS = [
  "Hotel Zürich 120.00",
  "Joe’s taxi €12\n",
  '{"total": 12, "paid": true}',
  "models: [a]\ndocs: 4\n",
  `${"plain words ".repeat(30_000)}Zürich`,
];

test.each(Object.entries(ENCODINGS))("reads %s", (_name, encode) => {
  for (const text of TEXTS) expect(read(encode(text)) === text, text.slice(0, 30)).toBe(true);
});

test.each(["BMW rental, then a café", "ค่าแท็กซี่ ฿120", "a\u001b[2Jb\u0001", "a real \ufffd", "é", ""])(
  "reads %j as UTF-8",
  (text) => {
    expect(read(Buffer.from(text))).toBe(text);
  },
);

test.each([
  [
    "UTF-8 with a BOM and one stray byte",
    Buffer.concat([Buffer.from("\ufeffZürich "), Buffer.of(0xa0, 0x0a)]),
    /a\.txt, line 1: .*not valid UTF-8/,
  ],
  ["UTF-16 that is cut in half", utf16("\ufeffZürich").subarray(0, -1), /a\.txt, line 1: .*not valid UTF-16LE/],
  ["a picture", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), /a\.txt is not a text file/],
])("refuses %s by name", (_name, bytes, message) => {
  expect(() => read(bytes)).toThrow(message);
});
