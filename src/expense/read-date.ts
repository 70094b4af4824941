import { isValid } from "date-fns/isValid";
import { lightFormat } from "date-fns/lightFormat";
import { parse } from "date-fns/parse";

const FORMS = ["y M d", "d M y", "M d y", "d MMMM y", "MMMM d y", "y MMMM d"].flatMap((form) => [form, `EEEE ${form}`]);

/** The day as YYYY-MM-DD, if the text can mean only one. 03/04/2026 can mean two, and comes back as it is. */
export function readDate(text: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return text;
  const words = text
    .replace(/[T ]00:00(?::00)?(?:\.0+)?Z?$/, "")
    .replace(/(?<=\d)(?:st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b/gi, "")
    .replace(/[\s,./-]+/g, " ")
    .trim();
  const days = FORMS.map((form) => parse(words, form, 0)).filter((day) => isValid(day) && day.getFullYear() >= 1000);
  const [only = text, ...others] = new Set(days.map((day) => lightFormat(day, "yyyy-MM-dd")));
  return others.length === 0 ? only : text;
}
