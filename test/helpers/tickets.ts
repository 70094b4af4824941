import { oneTo } from "../../src/base/lists.js";
import { defineChain, z } from "../../src/index.js";

const WORDINGS = [
  ["I was charged twice for my subscription", "billing"],
  ["The app crashes whenever I open the camera", "bug"],
  ["Please send me a copy of last month's invoice", "billing"],
  ["My parcel has not arrived after two weeks", "shipping"],
  ["The export button does nothing at all", "bug"],
  ["The courier left the box at the wrong house", "shipping"],
];

/** Six tickets, each many times with another number, and every other time in capitals. */
export const copiedTickets = (copies = 20, from = 100) =>
  oneTo(copies * WORDINGS.length).map((n) => {
    const [words, team] = WORDINGS[n % WORDINGS.length];
    const text = `Ticket #${from + n}: ${words}.`;
    return { text: Math.floor(n / WORDINGS.length) % 2 ? text.toUpperCase() : text, truth: { team } };
  });

/** Tickets that are no copies, since each is for a team of its own. */
export const distinctTickets = (count, from = 0) =>
  oneTo(count).map((n) => ({ text: `Route this to desk ${from + n}`, truth: { team: `desk ${from + n}` } }));

export const tickets = (cases, { input = (text) => text, ...definition } = {}) =>
  defineChain({ name: "tickets", cases, ...definition }).step({
    ...{ name: "route", input, instructions: "Name the team.", schema: z.object({ team: z.string() }) },
    expect: (_text, { team }) => ({ team }),
  });

const wordingIn = (text) => text.toLowerCase().replace(/ticket #\d+: /, "");

/** `answer` gets the ticket and the whole request, and names a team. */
function router(answer) {
  const asked = [];
  async function chat(request) {
    if (request.tag.role === "verifier") return { text: '{"reason":"fine","verdict":"pass"}' };
    const text = request.messages.at(-1).content;
    asked.push(text);
    return { text: JSON.stringify({ team: answer(text, request) }) };
  }
  return { name: "router", asked, chat };
}

/** It copies the answer of an example with the same wording, and is wrong otherwise. */
export const copycat = () =>
  router((text, { messages }) => {
    const at = messages.slice(0, -1).findIndex(({ content }) => wordingIn(content) === wordingIn(text));
    return at < 0 ? "nobody" : JSON.parse(messages[at + 1].content).team;
  });

export const knowing = (isWrong = (_text) => false) =>
  router((text) =>
    isWrong(text)
      ? "nobody"
      : (/desk \d+/.exec(text)?.[0] ?? WORDINGS.find(([words]) => wordingIn(text).includes(words.toLowerCase()))[1]),
  );
