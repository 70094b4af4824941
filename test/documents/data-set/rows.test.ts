import { truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readDataSetTexts } from "../../../src/documents/data-set/data-set.js";
import { project } from "../../helpers/cli.js";

const read = (content, name = "d.csv") => readDataSetTexts(project().write(name, content), {}).texts;
const textsIn = (content, name) => read(content, name).map(({ text }) => text);
const cellsIn = (content, name) => read(content, name).map(({ row }) => Object.fromEntries(row.cells));

describe("the header", () => {
  test.each(["Text; do not call", "text | urgent", "Text, please", "call me\ttext"])(
    "is not a document of a one-column file, such as %j",
    (line) => {
      for (const place of [0, 1, 3]) {
        const lines = ["Call me", "Write to me", "Send a fax"].toSpliced(place, 0, line);
        expect(textsIn(`text\n${lines.join("\n")}\n`)).toEqual(lines);
      }
    },
  );

  test.each([
    "Format:,Text\nid,text,label\n1,a,x\n2,b,y",
    "Format:,Text\ntext,label\na,x\nb,y",
    "Format:,Text,,\n,,,\nid,text,label,notes\n1,a,x,\n2,b,y,",
    "Format,Text\nid,text,label\n1,a,x\n2,b,y",
    "Format:;Text\nOwner:;Ann\n\ntext\na\nb",
    "Text\n\ntext;label\na;x\nb;y",
  ])("is found under the title of %j", (content) => expect(textsIn(content)).toEqual(["a", "b"]));

  test.each(["id,text,kind\n1,a,text\n2,b,image", "text,kind\na,text\nb,text", "text,kind\na,image\nb,text"])(
    "stays where a label is the word text, in %j",
    (content) => expect(textsIn(content)).toEqual(["a", "b"]),
  );

  test.each([
    ["Format,Text\ntext,label\na,x\nb,y", /row 1 and row 2 could each be the header/],
    ["text\nCall me\nText; do not call\nWrite; do not fax", /row 1 and row 3 could each be the header/],
    ["question,kind\na,text\nb,image", /row 2 holds "text", but the row above it could be the header/],
    ["Format:,Text\nquestion,answer\na,b", /no column "text".*It has "question" and "answer"/],
  ])("is not guessed in %j", (content, message) => expect(() => read(content)).toThrow(message));
});

describe("a short row", () => {
  test.each([
    ["id,text\n1,first line\nsecond line\n2,b", 3],
    ["text,label\na,x\nfirst line\nsecond line,y", 3],
    ["id,text,label\n1,first line\nsecond line,x\n2,b,y", 2],
    ["id,text,label\n1,first line\nsecond, and last,x", 2],
    ["id,text,note,label\n1,a,first line\nsecond line,x", 2],
  ])("that a line break may have made is refused in %j", (content, row) => {
    expect(() => read(content)).toThrow(new RegExp(`d.csv, row ${row} has .*line break in quotes`));
  });

  test("that only lacks its last empty cell is read", () => {
    expect(textsIn("id,text,label,notes\n1,a,x\n2,b,y\n3,c,z,late")).toEqual(["a", "b", "c"]);
  });
});

describe("a quote", () => {
  test("opens a cell after a space, also under a header that has no spaces", () => {
    expect(textsIn('id,text\n1, "a, b"\n2,a 5" nail\n3, "two\nlines" \n4,"he said, ""no"", ""never"""')).toEqual([
      "a, b",
      'a 5" nail',
      "two\nlines",
      'he said, "no", "never"',
    ]);
  });

  test.each([
    [['"Great" service', "Fine"]],
    [['"5 inch', 'screen 7"']],
    [['"Never closed', "Fine"]],
    [['"Yes", she said, "now"', '"Quoted"']],
  ])("is text in a TSV file that quotes nothing: %j", (texts) => {
    expect(textsIn(`id\ttext\tx\n${texts.map((text, id) => `${id}\t${text}\t1\n`).join("")}`, "d.tsv")).toEqual(texts);
    expect(textsIn(`text\n${texts[0]}\nFine`, "d.tsv")).toEqual([texts[0], "Fine"]);
  });

  test("still opens a cell in a TSV file that a spreadsheet saved", () => {
    expect(textsIn('text\tx\n"""Great"" service"\t1\n"a\nb"\t2', "d.tsv")).toEqual(['"Great" service', "a\nb"]);
  });
});

describe("JSON", () => {
  const row =
    '{"id":9007199254740993,"text":"no. 12345678901234567890","n":[-12345678901234567890123,7,0.1234567890123456]}';
  test.each([
    ["d.json", `[${row}]`],
    ["d.jsonl", `${row}\n{"id":2,"text":"b"}`],
  ])("keeps every digit of an integer in %s", (name, content) => {
    expect(cellsIn(content, name)[0]).toEqual({
      id: "9007199254740993",
      text: "no. 12345678901234567890",
      n: ["-12345678901234567890123", 7, 0.1234567890123456],
    });
  });

  test.each([[[{ name: "tea" }, { name: "milk" }]], [["tea"]], [[]]])(
    "of one row keeps its list %j as a label",
    (items) => {
      expect(cellsIn(JSON.stringify({ text: "a", items }), "d.json")).toEqual([{ text: "a", items }]);
    },
  );

  test("reads Python's NaN as null, except inside a text", () => {
    expect(cellsIn('{"text": "a \\"NaN\\"", "n": NaN}\n{"text": "NaN", "n": [NaN]}', "d.jsonl")).toEqual([
      { text: 'a "NaN"', n: null },
      { text: "NaN", n: [null] },
    ]);
  });

  test("finds the list of rows beside another list", () => {
    expect(textsIn('{"tags": ["x"], "items": [{"text": "a"}, {"text": "b"}]}', "d.json")).toEqual(["a", "b"]);
  });

  test("that could be one row or a list of rows is refused", () => {
    expect(() => read('{"text": "a", "items": [{"text": "b"}]}', "d.json")).toThrow(/could be one row, or a list/);
  });
});

test.each([
  ["d.csv", ",,\r\n,,\r\n"],
  ["d.csv", '""\n'],
  ["d.tsv", "\t\n"],
  ["d.json", "[]"],
  ["d.jsonl", ""],
])("%s of %j is said to be empty", (name, content) =>
  expect(() => read(content, name)).toThrow(/is empty\. Give it a row/),
);

test("a row that cannot be given to a model has a problem, and the others are read", () => {
  const texts = ["a", " ", { page: 1 }, "€".repeat(350_000), "x".repeat(1_000_000)];
  const rows = read(texts.map((text, id) => JSON.stringify({ id, text })).join("\n"), "d.jsonl");
  expect(rows.map(({ name, text, problem }) => [name, text.length, problem?.reason])).toEqual([
    ["0", 1, undefined],
    ["1", 0, "empty"],
    ["2", 0, "not_text"],
    ["3", 0, "too_large"],
    ["4", 1_000_000, undefined],
  ]);
  expect(rows[3].problem.message).toMatch(/d.jsonl, row 4 is over the limit of 1 MiB/);
});

describe("the limit of rows", () => {
  const FORMS = [
    ["d.csv", "text,x\n", '"a\nb",1\n'],
    ["d.tsv", "text\tx\n", "a\t1\n"],
    ["d.jsonl", "", '{"text":"a"}\n'],
    ["d.json", "[", '{"text":"a"},'],
    ["d.json", '{"rows":[', '{"text":"a"},'],
  ];

  // The file ends in zero bytes, for which it would be refused as no text if it were read whole.
  test.each(FORMS)("is found in the start of a long %s that opens with %j", (name, opening, row) => {
    const path = project().write(name, opening + row.repeat(Math.ceil((17 * 2 ** 20) / row.length)));
    truncateSync(path, 18 * 2 ** 20);
    expect(() => readDataSetTexts(path, {})).toThrow(/more than the limit of 100,000 rows/);
  });

  test("does not count the lines of a cell, or the objects inside a row", () => {
    const lines = "a line of a text\n".repeat(50_000).trim();
    expect(read(`text\n${`"${lines}"\n`.repeat(21)}`)).toHaveLength(21);
    const items = Array(6000).fill({ name: "x".repeat(130) });
    expect(read(JSON.stringify(Array(21).fill({ text: "a", items })), "d.json")).toHaveLength(21);
  });
});
