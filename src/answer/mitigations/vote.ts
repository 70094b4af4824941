import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import { setting, wholeNumber } from "../../base/settings.js";
import { sameAnswer } from "../loop-guard.js";
import { defineMitigation, needsSchema, type Sample } from "../mitigation.js";

/** The majority of several samples, or without one the first that is well formed, which is then in doubt. */
export const vote = defineMitigation({
  name: "vote",
  summary: "asks several times, and takes the commonest answer",
  obstacle: needsSchema,
  helpsWith: { wrong_value: 4 },
  options: { votes: setting(wholeNumber(3, LIMITS.votes).default(3), { value: "<n>", help: "samples for vote" }) },
  refusal: ({ temperature }) =>
    temperature === 0 &&
    "At temperature 0 every sample is the same, so vote would measure nothing. Raise --temperature.",
  mostCalls: (inner, { votes }) => votes * inner,
  create: ({ options: { votes: total } }) => ({
    async sample(inner, task) {
      const votes: Sample[] = [];
      const camps: Sample[][] = [];
      for (;;) {
        const sample = await inner(task);
        votes.push(sample);
        if (!sample.fault) {
          const camp = camps.find(([first]) => first && sameAnswer(first, sample, task));
          sample.agreesWith = camp?.[0]?.n ?? sample.n;
          if (camp) camp.push(sample);
          else camps.push([sample]);
        }
        const left = total - votes.length;
        const majority = camps.find((camp) => camp.length > total / 2);
        // The first well-formed answer also wins a tie, so it is decided once no rival can reach a majority.
        const strongestRival = Math.max(0, ...camps.slice(1).map((camp) => camp.length));
        const unbeatable = camps.length > 0 && strongestRival + left <= total / 2;
        if (majority || unbeatable || left === 0) {
          const winners = majority ?? camps[0] ?? votes;
          const message = `Only ${winners.length} of ${votes.length} votes gave this answer.`;
          const doubt = winners.length > votes.length / 2 ? winners[0]?.doubt : { reason: "no_majority", message };
          return { ...present(winners[0], "vote"), votes, doubt };
        }
      }
    },
  }),
});
