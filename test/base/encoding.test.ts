import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { describe, expect, test } from "vitest";
import { readTextFile } from "../../src/base/files.js";
import { project } from "../helpers/cli.js";

const read = (bytes, encoding) => readTextFile(project().write("a.csv", bytes), undefined, encoding);
const encode = (text, encoding) =>
  (/gbk|jis|big5|euc/.test(encoding) ? createMultibyteEncoder : createSinglebyteEncoder)(encoding)(text);
const sheetOf = (lines) =>
  `id,text,total\n${Array.from({ length: 20 }, (_, row) => `${row + 1},"${lines[row % lines.length]}",${3 * row}.50\n`).join("")}`;

const RUSSIAN = ["Прошу вернуть деньги за заказ", "Посылка не пришла вовремя", "Спасибо за быстрый ответ"];
const FRENCH = ["Le colis est arrivé en retard", "Café et crème brûlée 12 €", "Je n’ai pas reçu la facture"];
const GERMAN = ["Bitte um Rückerstattung für die Bestellung", "Das Paket kam zu spät", "Die Größe passt nicht"];
const ENGLISH = [
  "Please refund my order, it arrived broken",
  "I can’t log in since the update",
  "You charged me £12 twice for the same month",
  "Lunch with the client at the café",
];
const SAMPLES = [
  ["windows-1250", ["Faktura nebyla zaplacena včas", "Prosím o vrácení peněz za zboží", "Zásilka přišla poškozená"]],
  ["windows-1250", ["Proszę o zwrot pieniędzy", "Dziękuję za szybką odpowiedź", "Faktura zawiera błąd"]],
  ["windows-1251", RUSSIAN],
  ["windows-1252", FRENCH],
  ["windows-1252", GERMAN],
  ["windows-1252", ENGLISH],
  ["windows-1253", ["Θέλω επιστροφή χρημάτων", "Το δέμα άργησε", "Ευχαριστώ για την απάντηση"]],
  ["windows-874", ["ขอคืนเงินค่าสินค้า", "พัสดุมาถึงช้า", "ขอบคุณสำหรับคำตอบ"]],
  ["gbk", ["请退还订单的款项", "包裹没有按时到达", "我无法登录账户"]],
  ["shift_jis", ["注文の返金をお願いします", "荷物が届きません", "ログインできません"]],
  ["macintosh", FRENCH],
  ["macintosh", GERMAN],
];

test.each(SAMPLES)("twenty rows in %s read right: %j", (encoding, lines) => {
  expect(read(encode(sheetOf(lines), encoding))).toBe(sheetOf(lines));
});

test("an encoding is found where the first letter that tells it comes late", () => {
  const text = "1,plain,2\n".repeat(30_000) + sheetOf(RUSSIAN);
  expect(read(encode(text, "windows-1251")) === text).toBe(true);
});

test.each([[["Café 5 €"]], [FRENCH], [RUSSIAN]])("UTF-8 with one stray byte is refused by its line: %j", (lines) => {
  const bytes = Buffer.concat([Buffer.from(sheetOf(lines)), Buffer.from("21,a\xa0b,1\n", "latin1")]);
  expect(() => read(bytes)).toThrow(/a\.csv, line 22: .*not valid UTF-8.*--encoding/);
});

describe("what the bytes cannot settle", () => {
  test.each([
    [
      "windows-1252",
      sheetOf(["Please refund my order", "Taxi £12", "Parcel came late", "I cannot log in", "Wrong invoice"]),
    ],
    ["macintosh", sheetOf(["Lunch with the client at the café", "Please refund my order, it arrived broken"])],
    ["windows-1252", "BMW rental, then a café"],
  ])("is refused in %s, and read once that is named", (encoding, text) => {
    expect(() => read(encode(text, encoding))).toThrow(/a\.csv is not UTF-8.*--encoding/);
    expect(read(encode(text, encoding), encoding)).toBe(text);
  });

  test.each(["MacRoman", "mac_roman", "macintosh"])("may be named as %s", (name) => {
    expect(read(encode("café", "macintosh"), name)).toBe("café");
  });

  test("a named encoding does not garble a file that is Unicode", () => {
    expect(read(Buffer.from("Café 5 €"), "windows-1251")).toBe("Café 5 €");
    expect(read(Buffer.from("\ufeffCafé 5 €", "utf16le"), "windows-1251")).toBe("Café 5 €");
  });
});
