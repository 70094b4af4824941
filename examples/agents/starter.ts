// A small agent to start from. Put your own in the place of handleTicket, or name its program with `command`.
import { defineAgent, z } from "chaingrade";

/** Stands for the agent that you already have. All that it needs from chaingrade is another base URL. */
async function handleTicket(ticket: string, baseURL: string): Promise<{ refund: number }> {
  const ask = async (system: string, user: string): Promise<string> => {
    const messages = [
      { role: "system", content: system },
      { role: "user", content: user },
    ];
    const body = JSON.stringify({ model: "any", temperature: 0, messages });
    const response = await fetch(`${baseURL}/chat/completions`, { method: "POST", body });
    const { choices } = (await response.json()) as { choices: [{ message: { content: string } }] };
    return choices[0].message.content;
  };
  const intent = await ask("Sort the ticket. Reply with one word: refund or question.", ticket);
  if (!/refund/i.test(intent)) return { refund: 0 };
  const total = await ask("Add up the prices of the items that are still sealed. Reply with the number alone.", ticket);
  return { refund: Number(total) };
}

// The truth of a document is the rest of its row in tickets.csv.
export default defineAgent<{ intent: string; refund: number }>({
  name: "tickets",
  run: (text, { baseURL }) => handleTicket(text, baseURL),
  // A document passes when the agent's answer has these keys and values.
  expect: (truth) => ({ refund: truth.refund }),
  // A call belongs to the first step whose `match` its messages hold. Leave `steps` out to see what the calls are.
  steps: {
    triage: {
      match: "Sort the ticket",
      schema: z.enum(["refund", "question"]),
      expect: (_call, truth) => truth.intent,
    },
    // `expect` is the right reply to what the agent asked. Where that is not known, undefined leaves the call unlabelled.
    total: {
      match: "Add up the prices",
      schema: z.number(),
      expect: (_call, truth) => (truth.intent === "refund" ? truth.refund : undefined),
    },
  },
});
