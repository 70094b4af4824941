// How agents fail: by length. Each step adds one entry to a running balance, and one slip spoils all that follow.
// The report's survival chart shows the length at which a model falls to 50%.
//
//   chaingrade run --chain examples/ledger.ts --param length=20 --model TAG
import { defineChain, defineStep, z } from "chaingrade";

type Balances = Record<string, { balance: number }>;

/** Line 0 of a document is the opening balance, and line n is entry n. */
function entry(n: number) {
  return defineStep({
    name: `entry_${n}`,
    input(document, answers: Balances) {
      const amounts = document.split("\n").map((line) => Number(line.split(": ")[1]));
      return { before: answers[`entry_${n - 1}`]?.balance ?? amounts[0] ?? 0, change: amounts[n] ?? 0 };
    },
    instructions: "Work out the new balance: add a deposit, or subtract a withdrawal.",
    data: ({ before, change }) =>
      `Old balance: ${before}\n${change < 0 ? "Withdrawal" : "Deposit"}: ${Math.abs(change)}`,
    schema: z.object({ balance: z.int().describe("new balance") }),
    compute: ({ before, change }) => ({ balance: before + change }),
  });
}

export default function ledger(params: { length?: string }) {
  const length = z.coerce
    .number()
    .int()
    .min(1)
    .parse(params.length ?? 10);
  const numbers = Array.from({ length }, (_, index) => index + 1);
  const empty = defineChain({
    name: "ledger",
    generate({ random }) {
      const opening = random.int(200, 900);
      const changes = numbers.map(() => random.pick([-1, 1]) * random.int(11, 99));
      const text = [`Opening: ${opening}`, ...changes.map((change, index) => `Entry ${index + 1}: ${change}`)].join(
        "\n",
      );
      return { text, truth: { opening, changes } };
    },
  });
  return numbers.slice(1).reduce((chain, n) => chain.step(entry(n)), empty.step(entry(1)));
}
