import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import { setting, wholeNumber } from "../../base/settings.js";
import { sameAnswer } from "../attempts.js";
import { defineMitigation, type Sample } from "../mitigation.js";

/** Takes the majority's answer among several samples. Without a majority it takes the first well-formed one, in doubt. */
export const vote = defineMitigation({
  name: "vote",
  summary: "asks several times, and takes the commonest answer",
  prefersSchema: true,
  helpsWith: { wrong_value: 4 },
  options: { votes: setting(wholeNumber(3, LIMITS.votes).default(3), { value: "<n>", help: "samples for vote" }) },
  refusal: ({ temperature }) =>
    temperature === 0 &&
    "At temperature 0 every sample is the same, so vote would measure nothing. Raise --temperature.",
  mostCalls: (inner, { votes }) => votes * inner,
  create: ({ options: { votes: total } }) => ({
    async sample(inner, task) {
      const votes: Sample[] = [];
      const groups: Sample[][] = [];
      for (;;) {
        const sample = await inner(task);
        votes.push(sample);
        if (!sample.fault) {
          const group = groups.find(([first]) => first && sameAnswer(first, sample, task));
          sample.agreesWith = group?.[0]?.n ?? sample.n;
          if (group) group.push(sample);
          else groups.push([sample]);
        }
        const left = total - votes.length;
        const majority = groups.find((group) => group.length > total / 2);
        // The first well-formed answer also wins a tie, so it is decided once no rival can reach a majority.
        const strongestRival = Math.max(0, ...groups.slice(1).map((group) => group.length));
        const unbeatable = groups.length > 0 && strongestRival + left <= total / 2;
        if (majority || unbeatable || left === 0) {
          const winners = majority ?? groups[0] ?? votes;
          const message = `Only ${winners.length} of ${votes.length} votes gave this answer.`;
          const doubt = winners.length > votes.length / 2 ? winners[0]?.doubt : { reason: "no_majority", message };
          return { ...present(winners[0], "vote"), votes, doubt };
        }
      }
    },
  }),
});
