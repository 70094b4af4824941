import writeWorkbook from "write-excel-file/node";
import { oneTo } from "../../src/base/lists.js";
import { randomFor } from "../../src/base/random.js";
import { chatServer } from "./chat-server.js";

const FIRMS = { Alder: "timber", Birch: "paper", Cedar: "timber", Damson: "food", Elder: "food", Fir: "paper" };

/** Labelled rows, of which none is a near copy of another. Only an example can tell a firm's `kind`. */
export const invoices = (length, from = 0) =>
  oneTo(length).map((n) => {
    const random = randomFor("invoice", from + n);
    const word = () => String.fromCharCode(...oneTo(7).map(() => random.int(97, 122)));
    const firm = Object.keys(FIRMS)[(from + n) % 6];
    const [buyer, total] = [`${word()} ${word()}`.toUpperCase(), random.int(1000, 99_999) / 100];
    const text = `${firm} ${firm}wood Ltd, ${firm} Road\nTo ${buyer}\nFor ${word()} ${word()}\nDue ${total.toFixed(2)}`;
    return { id: `i${from + n}`, text, buyer, total, kind: FIRMS[firm] };
  });

/** It copies well, and takes the kind from its last example. Where a total ends in 7, it cuts the buyer short and is unsure. */
function readInvoice(messages) {
  const text = messages.findLast(({ role, content }) => role === "user" && content.includes("Due"))?.content ?? "";
  const example = messages.findLast(({ role }) => role === "assistant")?.content;
  const [buyer = "", due = "0"] = [/^To (.*)/m, /^Due (.*)/m].map((pattern) => pattern.exec(text)?.[1]);
  const isUnsure = due.endsWith("7");
  const answer = { buyer, total: Number(due), kind: /"kind": ?"(\w+)"/.exec(example)?.[1] ?? "paper" };
  const parts = JSON.stringify(isUnsure ? { ...answer, buyer: buyer.split(" ")[0] } : answer).split(/(?=,)/);
  const logprobs = parts.map((token, index) => ({ token, logprob: index === 0 && isUnsure ? -4 : 0 }));
  return { text: parts.join(""), logprobs };
}

export const invoiceModel = () => ({ name: "reader", chat: async ({ messages }) => readInvoice(messages) });

export const invoiceServer = () =>
  chatServer(({ messages, logprobs: isAsked }) => {
    const { text, logprobs } = readInvoice(messages);
    return { text, extra: isAsked && { logprobs } };
  });

/** A spreadsheet program escapes text that looks like an escape. */
const stored = (cell) => (typeof cell === "string" ? cell.replaceAll("_x", "_x005F_x") : cell);

export const workbookOf = (rows) =>
  writeWorkbook([Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(stored))]).toBuffer();

export const asLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A PDF of one page, with each line in its text layer. */
export function pdfOf(lines) {
  const content = lines.map((line, index) => `BT /F 12 Tf 50 ${700 - 20 * index} Td (${line}) Tj ET`).join("\n");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
    `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ];
  let pdf = "%PDF-1.4\n";
  const places = objects.map((object, index) => {
    const place = `${String(pdf.length).padStart(10, "0")} 00000 n \n`;
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return place;
  });
  return `${pdf}xref\n0 6\n0000000000 65535 f \n${places.join("")}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n${pdf.length}\n%%EOF\n`;
}
