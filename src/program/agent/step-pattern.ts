// How a step is known without a definition: by what all its calls have in common, whatever the document.

import type { StepPattern } from "../../answer/setup/setup.js";
import { isRecord } from "../../base/json.js";
import { redactData } from "../../base/secrets.js";
import { withoutUndefined } from "../../base/settings.js";
import type { Message, Prompt } from "../../models/model.js";
import { subSchema } from "../../step/json-schema.js";

/** Stands for words that may differ from call to call. */
const ANY = "*";
const MOST_SYSTEM_WORDS = 80;
const MOST_LEAD_WORDS = 10;
/** So many words in a row are not in a prompt and in its document by chance. */
const QUOTED_WORDS = 6;
/** Stands between the system's words and the user's. */
const THEN = "//";

/** Whether a framework seems to be telling the model that its call was wrong. */
export const isComplaint = (text: string): boolean =>
  /error|invalid|exception|fail|fix|unknown|not found|not a valid|unavailable/i.test(text);

/** Some frameworks write their calls into the text of ordinary turns. */
const WRITTEN_NAME = /'function': \{'name': '([\w.-]+)'/g;

/** The tool whose result a call follows. If the framework has complained of a reply since, the call still follows it. */
export function toolBefore({ messages: all, tools = [] }: Prompt): string | undefined {
  // A framework may put a system message before its complaint.
  const messages = all.filter(({ role }) => role !== "system");
  for (let index = messages.length - 1; index > 0; index -= 2) {
    const [asked, { content = "", resultOf } = {}] = [messages[index - 1], messages[index]];
    const name = resultOf
      ? resultOf.name
      : asked?.role === "assistant" && [...asked.content.matchAll(WRITTEN_NAME)].at(-1)?.[1];
    // A model can make up any number of names, and each would become a step.
    if (name) return isComplaint(content) && !tools.some((tool) => tool.name === name) ? "unknown_tool" : name;
    if (asked?.role !== "assistant" || !isComplaint(content)) break;
  }
  return undefined;
}

interface Word {
  text: string;
  /** A line break follows it. */
  endsLine: boolean;
}

function wordsOf(text: string, most: number): Word[] {
  const words: Word[] = [];
  for (const [, word = "", space = ""] of text.matchAll(/(\S+)(\s*)/g)) {
    if (words.push({ text: word, endsLine: space.includes("\n") }) >= most + QUOTED_WORDS) break;
  }
  return words;
}

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, "");

/** Figures, addresses and names vary, as in "Order 17 is for Ann". */
function masked(words: readonly Word[]): string[] {
  const kept = words.map(({ text }, index) => {
    const before = words[index - 1];
    const startsSentence = !before || before.endsLine || /[.!?]$|^[-*#]+$/.test(before.text);
    return /[\d@]/.test(text) || (!startsSentence && /^\P{L}*\p{Lu}/u.test(text)) ? ANY : text;
  });
  return kept.filter((word, index) => word !== ANY || kept[index - 1] !== ANY);
}

/** The words before the first that come from one of these texts. */
function beforeQuote(words: readonly Word[], sources: readonly string[]): Word[] {
  const texts = sources.map(lettersOf).filter(Boolean);
  const start = words.findIndex(({ text }, index) => {
    const run = words.slice(index, index + QUOTED_WORDS);
    const letters = lettersOf(run.map((word) => word.text).join(""));
    const isQuoted = (source: string): boolean =>
      (run.length === QUOTED_WORDS && source.includes(letters)) || (source.length > 12 && letters.startsWith(source));
    return lettersOf(text) !== "" && texts.some(isQuoted);
  });
  return words.slice(0, start < 0 ? undefined : start);
}

function upTo(words: readonly Word[], isLast: (word: Word) => boolean): Word[] {
  const last = words.findIndex(isLast);
  return words.slice(0, last < 0 ? undefined : last + 1);
}

function firstTexts({ messages }: Prompt): [system: string, user: string] {
  const firstOf = (role: Message["role"]): string => messages.find((message) => message.role === role)?.content ?? "";
  return [firstOf("system"), firstOf("user")];
}

/** The fixed words at the start of a user's turn, such as "Classify this ticket:". */
function leadOf(user: string, sources: readonly string[], hasSystem: boolean): string[] {
  const all = wordsOf(user, MOST_LEAD_WORDS);
  const own = beforeQuote(all, sources);
  const lead = upTo(own, ({ text, endsLine }) => endsLine || /[:.?!]$/.test(text)).slice(0, MOST_LEAD_WORDS);
  const letters = lettersOf(lead.map(({ text }) => text).join(""));
  const isQuoted = sources.some((source) => lettersOf(source).includes(letters));
  const leadsToData = own.length < all.length || lead.at(-1)?.text.endsWith(":");
  // Words that lead to nothing known may be data themselves, so they count only where no system message says more.
  return isQuoted && own.length === all.length ? [] : masked(leadsToData ? lead : hasSystem ? [] : lead.slice(0, 3));
}

/** A colon or a tag at the end of a line is where a template puts its data. */
const systemWords = (words: readonly Word[]): string[] =>
  masked(upTo(words, ({ text, endsLine }) => endsLine && /:$|^<\w+>$/.test(text)).slice(0, MOST_SYSTEM_WORDS));

function fixedPartsOf(prompt: Prompt): Omit<StepPattern, "opening"> {
  const { tools, format } = prompt;
  const keys = isRecord(format) ? Object.keys(subSchema(format.properties)).join(",") : undefined;
  return withoutUndefined({
    tools: tools
      ?.map(({ name }) => name)
      .sort()
      .join(","),
    schema: format && (keys || "json"),
    after: toolBefore(prompt),
  });
}

/** `sources` are the texts that the prompt may quote: the document, and the earlier replies. */
export function patternOf(prompt: Prompt, sources: readonly string[]): StepPattern {
  const [system, user] = firstTexts(prompt).map((text) => redactData(text.slice(0, 4000)));
  const lead = leadOf(user ?? "", sources, system !== "");
  const words = [
    ...systemWords(beforeQuote(wordsOf(system ?? "", MOST_SYSTEM_WORDS), sources.slice(0, 1))),
    ...(lead.length > 0 ? [THEN, ...lead] : []),
  ];
  return withoutUndefined({ opening: words.join(" ") || undefined, ...fixedPartsOf(prompt) });
}

/** The index of the pattern that fits a call most closely, or -1. It needs no document, so it serves in production too. */
export function closestPattern(patterns: readonly (StepPattern | undefined)[], prompt: Prompt): number {
  if (!patterns.some(Boolean)) return -1;
  const { tools, schema, after } = fixedPartsOf(prompt);
  const [system, user] = firstTexts(prompt);
  const starts = [systemWords(wordsOf(system, MOST_SYSTEM_WORDS)), masked(wordsOf(user, MOST_LEAD_WORDS))].map(
    (words) => `${words.join(" ")} `,
  );
  const lengths = patterns.map((pattern) => {
    if (!pattern || pattern.tools !== tools || pattern.schema !== schema || pattern.after !== after) return -1;
    const parts = ` ${pattern.opening ?? ""} `.split(` ${THEN} `).map((part) => part.trim());
    return parts.every((part, index) => part === "" || starts[index]?.startsWith(`${part} `))
      ? parts.join("").length
      : -1;
  });
  return Math.max(...lengths) < 0 ? -1 : lengths.indexOf(Math.max(...lengths));
}
