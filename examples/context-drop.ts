// How agents fail: by forgetting. The first turn of a long conversation holds a rule that the last step needs, and
// the conversation does not fit the budget. `drop` keeps the newest turns. `pin` keeps the rule and the last few
// turns, and has the model summarise the middle, as a graded step.
//
//   chaingrade run --chain examples/context-drop.ts --param context=drop --model TAG --out runs/drop.jsonl
//   chaingrade run --chain examples/context-drop.ts --param context=pin --model TAG --out runs/pin.jsonl
//   chaingrade compare runs/drop.jsonl runs/pin.jsonl
import { defineChain, z } from "chaingrade";

const CARRIERS = ["Falcon", "Heron", "Osprey", "Kestrel", "Condor"];
const CITIES = ["Lyon", "Porto", "Graz", "Malmo", "Turin", "Ghent"];
const SMALL_TALK = [
  ["Can you print labels too?", "Yes, as soon as a shipment is booked."],
  ["Is the warehouse open on Saturday?", "It is open until noon."],
  ["Who signs for a delivery?", "Anyone at the front desk."],
  ["Do we still have packing tape?", "There is plenty in the store room."],
];
const RECENT_TURNS = 3;

/** The newest turns that fit a budget, at about four characters a token. */
function newest(turns: string[], tokens: number): string[] {
  return turns.filter((_, index) => turns.slice(index).join("\n").length / 4 <= tokens);
}

const conversations = defineChain({
  name: "context-drop",
  generate({ random }) {
    const truth = { carrier: random.pick(CARRIERS), city: random.pick(CITIES), boxes: random.int(2, 40) };
    const chat = (exchanges: number): string[] =>
      Array.from({ length: exchanges }, () => random.pick(SMALL_TALK)).flatMap(([ask, reply]) => [
        `User: ${ask}`,
        `Assistant: ${reply}`,
      ]);
    const turns = [
      `User: One rule for today: always ship with the carrier ${truth.carrier}.`,
      ...chat(10),
      `User: The next shipment goes to ${truth.city}.`,
      ...chat(2),
      `User: Book it now, ${truth.boxes} boxes.`,
    ];
    return { text: turns.join("\n"), truth };
  },
});

const book = {
  name: "book",
  instructions: "Book the shipment that the user asks for: its carrier, city and number of boxes.",
  schema: z.object({ carrier: z.enum(CARRIERS), city: z.string(), boxes: z.int() }),
} as const;

export default function contextDrop(params: { context?: string; budget?: string }) {
  const budget = z.coerce
    .number()
    .min(80)
    .parse(params.budget ?? 120);
  if (z.enum(["drop", "pin"]).parse(params.context ?? "drop") === "drop") {
    return conversations.step({
      ...book,
      input: (document) => newest(document.split("\n"), budget).join("\n"),
      expect: (_input, truth) => truth,
    });
  }
  return conversations
    .step({
      name: "summarise",
      input: (document) => newest(document.split("\n").slice(1, -RECENT_TURNS), budget).join("\n"),
      instructions:
        "Summarise this part of a conversation. Keep only what a booking needs: the city that the shipment goes to.",
      schema: z.object({ city: z.string() }),
      expect: (_input, { city }) => ({ city }),
    })
    .step({
      ...book,
      input: (document, answers) => ({ turns: document.split("\n"), city: answers.summarise.city }),
      data: ({ turns, city }) =>
        [turns[0], `(Earlier: the shipment goes to ${city}.)`, ...turns.slice(-RECENT_TURNS)].join("\n"),
      // The city is the agent's own, so a wrong summary is charged once.
      expect: ({ city }, truth) => ({ ...truth, city }),
    });
}
