import type { Subject } from "../../run/plan.js";
import { flagsFor, type Origin, sourceHash } from "../source-hash.js";
import { assemble } from "./assemble.js";
import { connectChain } from "./connect.js";
import type { Chain } from "./define/define-chain.js";
import { PerfectAgent, stepsFor } from "./grade/perfect-agent.js";
import { draftChain } from "./plan.js";

export function chainSubject(chain: Chain, origin: Origin = {}): Subject {
  const { definition, steps } = chain;
  const subject: Subject = {
    kind: "chain",
    definition,
    stepNames: steps.map(({ visible }) => visible.name),
    flags: chain.fields ? ["--expect", Object.keys(chain.fields).join(",")] : flagsFor("--chain", origin),
    draft: (inputs, settings) => draftChain(chain, inputs, settings),
    prepare: async (setup, connections, timeLimit) =>
      connectChain(await assemble(chain, setup, [], timeLimit), connections),
    check: async (settings) => (await import("./grade/check.js")).checkChain(chain, subject, settings),
    async rightAnswers(document, traps) {
      const { turns } = await PerfectAgent.of(stepsFor(chain, traps), document);
      return Object.fromEntries(turns.map(({ step, expected }) => [step.name, expected.answer]));
    },
    withCases: (cases) => chainSubject({ ...chain, definition: { ...definition, generate: undefined, cases } }, origin),
    sourceHash: () => sourceHash(definition, origin),
  };
  return subject;
}
