// Reads dates in the many forms in which people and spreadsheets write them.
import { createRequire } from "node:module";
import { withPlainDigits } from "./figures.js";

type DateFns = Pick<typeof import("date-fns"), "parse" | "lightFormat">;
let dateFns: DateFns | undefined;

/** Loaded on demand, since the parser has 80 modules and most runs read no date. */
function loadDateFns(): DateFns {
  const load = createRequire(import.meta.url);
  return { parse: load("date-fns/parse").parse, lightFormat: load("date-fns/lightFormat").lightFormat };
}

/** The orders of a date's parts, as date-fns writes them. */
const ORDERS = ["y M d", "d M y", "M d y", "d MMMM y", "MMMM d y", "y MMMM d"];
const LONGEST_DATE = 50;
/** A year of two digits is taken to be from 1950 to 2049. */
const MID_CENTURY = 50;

/** A date's three parts, without a weekday, an ordinal's ending, or the midnight that a program adds to a day. */
function partsOf(text: string): string[] {
  return withPlainDigits(text)
    .replace(/[ T]0?0:00(?::00(?:\.0+)?)?Z?$| 12:00(?::00)? AM$/, "")
    .replace(/^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i, "")
    .replace(/(?<=\d)(?:st|nd|rd|th)\b(?: of)?|(?<=\bsep)t\b/gi, "")
    .replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, "$1 $2 $3")
    .split(/[\s,./\-年月日년월일]+/)
    .filter(Boolean);
}

function fullYear(year: string, order: string, text: string): string | undefined {
  if (/^[1-9]\d{3}$/.test(year)) return year;
  if (!/^\d\d$/.test(year)) return undefined;
  // A two-digit year may come first only between hyphens. Between points it must be as in 25.12.18, since 1.2.10 is a
  // version number.
  if (order.startsWith("y") && !/^\d\d-\d\d-\d\d\b/.test(text)) return undefined;
  if (/^\d+\.\d+\./.test(text) && !(order === "d M y" && /^\d\d\.\d\d\./.test(text))) return undefined;
  return `${Number(year) < MID_CENTURY ? 20 : 19}${year}`;
}

/** Each day that a text can mean, as YYYY-MM-DD. The map's key is the order of parts that gives that day. */
export function readDate(text: string): Map<string, string> {
  const days = new Map<string, string>();
  const parts = text.length <= LONGEST_DATE && /\p{Nd}/u.test(text) ? partsOf(text) : [];
  if (parts.length !== 3) return days;
  dateFns ??= loadDateFns();
  const { parse, lightFormat } = dateFns;
  for (const order of ORDERS) {
    const yearAt = order.split(" ").indexOf("y");
    const year = fullYear(parts[yearAt] ?? "", order, text);
    const day = year && parse(parts.map((part, at) => (at === yearAt ? year : part)).join(" "), order, 0);
    if (day && !Number.isNaN(day.getTime())) days.set(order, lightFormat(day, "yyyy-MM-dd"));
  }
  return days;
}

/** The day that a spreadsheet means by a number. It counts days from 30 December 1899. */
export function dayOfSerial(serial: number): string {
  return new Date(Date.UTC(1899, 11, 30 + serial)).toISOString().slice(0, 10);
}
