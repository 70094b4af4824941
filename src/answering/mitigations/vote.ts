import { present } from "../../base/lists.js";
import { sameAnswer } from "../loop-guard.js";
import type { MitigationKind, Sample } from "../mitigation.js";

/** The majority of several samples, or without one the first that is well formed. */
export const vote: MitigationKind = {
  name: "vote",
  create: ({ votes: total }) => ({
    *sample(draw, task) {
      const votes: Sample[] = [];
      const camps: Sample[][] = [];
      for (;;) {
        const sample = yield* draw();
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
          return { kept: present((majority ?? camps[0] ?? votes)[0], "vote"), votes };
        }
      }
    },
  }),
};
