import { fingerprint, sameJson } from "../../../base/json.js";
import { inTurn } from "../../../base/lists.js";
import { corruptionsOf } from "../../../grade/corruptions.js";
import type { GraderProbes } from "../../../log/records.js";
import { ChainError } from "../../../step/user-code.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";
import { isWritable } from "./quick-checks.js";

const MOST_CORRUPTIONS = 40;

/**
 * Records how each step's comparison judges some near misses on one fixed document. If two logs disagree on one, they
 * were graded by different rules, which their own replies might never reveal.
 */
export async function probeGrader({ turns }: PerfectAgent): Promise<GraderProbes> {
  const probed = turns.filter((turn) => isWritable(turn) && !turn.step.isJudged());
  return Object.fromEntries(await inTurn(probed, async (turn) => [turn.step.name, await probeStep(turn)]));
}

async function probeStep(turn: Turn): Promise<GraderProbes[string]> {
  const { answer: right, written, reference } = turn.expected;
  const corruptions = corruptionsOf(turn).slice(0, MOST_CORRUPTIONS);
  const verdicts: GraderProbes[string] = { right: [], wrong: [] };
  const variants = [changeAll(written, upperCase), changeAll(written, reversed)];
  for (const miss of [...variants, ...corruptions.map(({ answer }) => answer)]) {
    try {
      const kept = turn.wellFormed(miss);
      if (kept === undefined || sameJson(kept, right)) continue;
      const differences = await turn.step.compare(kept, reference);
      verdicts[differences.length === 0 ? "right" : "wrong"].push(fingerprint([right, kept], 8));
    } catch (error) {
      // Code that throws on an answer that no model gave is for `check` to report.
      if (!(error instanceof ChainError)) throw error;
    }
  }
  return verdicts;
}

// Differences of case and of order are no corruptions, but are what `exactText` and `ordered` decide.
const upperCase = (value: unknown): unknown => (typeof value === "string" ? value.toUpperCase() : value);
const reversed = (value: unknown): unknown => (Array.isArray(value) ? value.toReversed() : value);

function changeAll(value: unknown, change: (part: unknown) => unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_key, part) => change(part));
}
