import { findAnswer } from "../../src/answer/read/find-answer.js";
import { documentSettings } from "../../src/documents/settings.js";
import { documentSource } from "../../src/documents/source.js";
import { expenseChain, run, summarize } from "../../src/index.js";
import { PerfectAgent, stepsFor } from "../../src/program/chain/grade/perfect-agent.js";
import { chainSubject } from "../../src/program/chain/subject.js";
import { project, recordsOf } from "./cli.js";

export const STEPS = expenseChain().steps.map(({ visible }) => visible.name);

export function sourceOf(options = {}, chain = expenseChain()) {
  return documentSource(chain, documentSettings.parse(options));
}

export function perfectOn(id, options = {}) {
  const chain = options.chain ?? expenseChain();
  const source = sourceOf(options, chain);
  return PerfectAgent.of(stepsFor(chain, source.traps), source.get(id));
}

/**
 * A model that does each step right, given its own earlier answers, except where `script` says otherwise.
 * A script entry gets `{ right, request, document, n }` and returns an answer, raw text, `{ reply }`, or nothing.
 */
export function scripted(script = {}, options = {}) {
  const trials = new Map();
  const requests = [];
  return {
    name: "scripted",
    requests,
    async chat(request) {
      requests.push(request);
      const { document, epoch, step, role, n } = request.tag;
      const key = `${document}/${epoch}`;
      if (!trials.has(key)) trials.set(key, { perfect: await perfectOn(document, options), outputs: {} });
      const { perfect, outputs } = trials.get(key);
      const index = perfect.turns.findIndex((turn) => turn.step.name === step);
      // Steps that it was never asked, such as those done by code, were right.
      for (const [earlier, { step: before }] of perfect.turns.slice(0, index).entries()) {
        outputs[before.name] ??= await perfect.outputOf(before, (await perfect.turn(earlier, outputs)).expected.answer);
      }
      const turn = await perfect.turn(index, outputs);
      const right = role === "verifier" ? { reason: "fine", verdict: "pass" } : structuredClone(turn.expected.answer);
      const said =
        script[role === "verifier" ? "verifier" : step]?.({ right, request, document: perfect.document, n }) ?? right;
      const reply = said.reply ?? { text: typeof said === "string" ? said : JSON.stringify(said) };
      if (role === "worker") {
        const found = findAnswer(reply.text, turn.step.parse);
        const kept = found.problem || reply.stop ? undefined : turn.wellFormed(found.answer);
        outputs[step] = await perfect.outputOf(turn.step, kept ?? turn.expected.answer);
      }
      return { promptTokens: 10, outputTokens: 5, seconds: 1, ...reply };
    },
  };
}

/** Runs a model through the library, and returns all that a test may want to look at. */
export async function graded(model, options = {}) {
  const out = options.out ?? project().path("run.jsonl");
  const log = await run({ model, docs: 1, ...options, out });
  const summary = summarize(log);
  const records = recordsOf(out);
  return {
    out,
    log,
    summary,
    records,
    step: (name) => summary.steps.find((step) => step.name === name),
    record: (name, document = 1) =>
      records.find((r) => r.type === "step" && r.step === name && r.document === document),
    /** `step:outcome` for each step of the first document that was not right. */
    failures: Object.entries(log.results[0]?.outcomes ?? {}).flatMap(([name, outcome]) =>
      outcome === "success" ? [] : `${name}:${outcome}`,
    ),
  };
}

export const play = (script, options = {}) => graded(scripted(script, options), options);

export const checkChain = (chain, settings) => chainSubject(chain).check(settings);
