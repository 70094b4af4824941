// An ordinary agent on the openai client, with a branch and a call for each item. It knows nothing of chaingrade.
import OpenAI from "openai";

export async function handleTicket(ticket: string, baseURL?: string): Promise<{ refund: number; note: string }> {
  const client = new OpenAI({ baseURL });
  const ask = async (system: string, user: string): Promise<string> => {
    const { choices } = await client.chat.completions.create({
      model: "granite3.3:2b",
      temperature: 0,
      max_tokens: 80,
      messages: [
        { role: "system", content: system },
        { role: "user", content: user },
      ],
    });
    return choices[0]?.message.content ?? "";
  };

  const { intent } = JSON.parse(
    await ask('Sort the ticket. Reply only in JSON: {"intent":"<refund or question>"}', ticket),
  );
  const items = intent === "refund" ? ticket.split("\n").filter((line) => line.startsWith("- ")) : [];
  const amounts = await Promise.all(
    items.map(async (item) => {
      const verdict = await ask("Is this item refundable? Only a sealed item is. Reply YES or NO.", item);
      return /^yes/i.test(verdict) ? Number(/\$(\d+)/.exec(item)?.[1]) : 0;
    }),
  );
  const refund = amounts.reduce((total, amount) => total + amount, 0);
  return { refund, note: await ask("Write a short note of one sentence to the customer.", `We refund $${refund}.`) };
}
