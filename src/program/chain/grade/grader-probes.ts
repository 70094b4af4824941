import { fingerprint, sameJson } from "../../../base/json.js";
import { inTurn } from "../../../base/lists.js";
import { corruptionsOf } from "../../../grade/corruptions.js";
import type { GraderProbes } from "../../../log/records.js";
import { ChainError } from "../../../step/user-code.js";
import type { PerfectAgent, Turn } from "./perfect-agent.js";
import { isWritable } from "./quick-checks.js";

const MOST_CORRUPTIONS = 40;

/**
 * How each step's comparison judges some near misses of one fixed document. Two logs that judge the same one
 * differently come from two graders, which their replies alone may never show.
 */
export async function probeGrader({ turns }: PerfectAgent): Promise<GraderProbes> {
  const probed = turns.filter((turn) => isWritable(turn) && !turn.step.isJudged());
  return Object.fromEntries(await inTurn(probed, async (turn) => [turn.step.name, await probeStep(turn)]));
}

async function probeStep(turn: Turn): Promise<GraderProbes[string]> {
  const { answer: right, written, reference } = turn.expected;
  const corruptions = corruptionsOf(turn).slice(0, MOST_CORRUPTIONS);
  const verdicts: GraderProbes[string] = { right: [], wrong: [] };
  for (const miss of [
    changeAll(written, upperCase),
    changeAll(written, reversed),
    ...corruptions.map(({ answer }) => answer),
  ]) {
    try {
      const kept = turn.wellFormed(miss);
      if (kept === undefined || sameJson(kept, right)) continue;
      verdicts[(await turn.step.compare(kept, reference)).length === 0 ? "right" : "wrong"].push(
        fingerprint([right, kept], 8),
      );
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
