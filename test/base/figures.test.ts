import { expect, test } from "vitest";
import { numbersIn, readNumber } from "../../src/base/figures.js";

const ascending = (numbers) => numbers.toSorted((a, b) => a - b);

test.each([
  ["$.99", [0.99]],
  ["a rate of .125", [0.125]],
  ["-.5", [0.5, -0.5]],
  ["RM.50", [0.5, 50]],
  ["12.50-", [12.5, -12.5]],
  ["Discount 12.50 -\nTotal", [12.5, -12.5]],
  ["12.50 CR", [12.5, -12.5]],
  ["- 3", [3, -3]],
  ["– 3 °C", [3, -3]],
  ["-RM 0.02", [0.02, -0.02]],
  ["Rounding-0.02", [0.02, -0.02]],
  ["USD-5", [5, -5]],
  ["(1 234,50 €)", [1234.5, -1234.5, 1, 234.5]],
  ["Qty 2 150.00", [2, 150, 2150]],
  ["12 100 250.00", [12, 100, 250, 12100, 100250, 12100250]],
  ["9.00 150,00", [9, 150]],
  ["1,234.50,2", [1, 234.5, 1234.5, 2]],
  ["合計１２８０円", [1280]],
  ["値引 －１，２８０．５０", [1280.5, -1280.5]],
  ["値引▲100", [100, -100]],
  ["١٬٢٣٤٫٥٠", [1234.5]],
  ["รวม ๑๒๘ บาท", [128]],
  ["₹१,२३,४५६.५०", [123456.5]],
  ["12,34,567", [1234567]],
  ["CHF 1’234.50", [1234.5]],
  ["1.5e-3 g", [1.5, 3, 0.0015]],
  ["1½ hours", [1, 1.5]],
  ["25.12.2018", [25, 12, 2018]],
  // What only looks like a sign, a decimal mark or a digit adds no reading.
  ["No.53", [53]],
  ["Total.....99", [99]],
  ["INV-204, 10-12", [204, 10, 12]],
  ["12,- €", [12]],
  ["a 3-day pass (2 adults)", [3, 2]],
  ["----- 40 -----", [40]],
  ["0.125", [0.125]],
  ["20 m²", [20]],
])("the numbers in %j are %j", (text, numbers) => {
  expect(ascending(numbersIn(text))).toEqual(ascending(numbers));
});

test("a long row of figures gives a few readings for each, and none that is infinite", () => {
  const row = Array.from({ length: 500 }, (_, index) => 100 + index);
  const numbers = numbersIn(row.join(" "));
  expect(numbers).toEqual(expect.arrayContaining(row));
  expect(numbers.length).toBeLessThanOrEqual(5 * row.length);
  expect(numbersIn(`${"9".repeat(400)} 1e999`).every(Number.isFinite)).toBe(true);
});

test.each([
  ["008.45", [8.45]],
  [".99", [0.99]],
  ["12.50-", [-12.5]],
  ["- 3", [-3]],
  ["(5)", [-5]],
  ["+7", [7]],
  ["１２８０", [1280]],
  ["1,250", [1.25, 1250]],
  ["1e-05", [0.00001]],
  ["012 345 678", []],
  ["-5-", []],
  ["3 kg", []],
])("%j alone is the number %j, which a text that prints it holds too", (text, numbers) => {
  expect(readNumber(text)).toEqual(numbers);
  expect(numbersIn(`Total: ${text}`)).toEqual(expect.arrayContaining(numbers));
});
