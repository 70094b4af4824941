import { factsOf } from "../../analysis/summary/summary.js";
import type { RunLog } from "../../analysis/trials/run-log.js";
import { injectionsText } from "../../analysis/wording.js";
import type { RunRecord } from "../../log/records.js";
import { overridesAt, programFacts } from "../../log/step-facts.js";
import type { NamedRun } from "../charts/comparison-charts.js";
import { kindOf } from "../kinds/index.js";
import { figure, NO_DATA } from "../page/figures.js";
import { type Block, code, heading, table } from "../page/page.js";
import { optionWords } from "./setup-section.js";

function modelLine({ name, parameters, quantization, digest }: RunRecord["model"]): string {
  return commaList(name, parameters, quantization, digest ? `digest ${digest}` : "no digest");
}

const commaList = (...parts: unknown[]): string => parts.filter(Boolean).join(", ");

function documentsLine({ header: { identity }, planned }: RunLog): string {
  const { documents, seed, chosen, items, traps } = identity;
  return commaList(
    planned.docs,
    documents === null ? `seed ${seed}` : `from files or a list (hash ${documents}), sampling seed ${seed}`,
    chosen && { sample: "a sample", ids: "chosen by id", failures: "chosen failures" }[chosen.by],
    items && `${items} items`,
    traps.length > 0 && `traps ${traps.join("+")}`,
    planned.epochs > 1 && `${planned.epochs} epochs`,
  );
}

/** These can differ from step to step, and are then in the table of the set-up. */
const PER_STEP = ["temperature", "maxTokens", "context", "think"];

function samplingLine(header: RunRecord): string {
  if (programFacts(header).setsOwnSampling) {
    const overrides = new Set(header.steps.flatMap((step) => optionWords(overridesAt(header, step))));
    return `the agent's own${overrides.size > 0 ? `, but ${commaList(...overrides)}` : ""}`;
  }
  const { sampling, steps } = header.identity;
  const shared = Object.entries(sampling).filter(([option]) => !steps || !PER_STEP.includes(option));
  return commaList(...optionWords(Object.fromEntries(shared)));
}

export function provenanceSection(log: RunLog): Block[] {
  const { header, starts } = log;
  const { identity, model, verifier } = header;
  const { mock, mitigation, attempts, votes, lessons, verifierSampling } = identity;
  const kind = kindOf(factsOf(log));
  const workers = header.stepModels ? Object.values(header.stepModels).map((own) => own.model) : [model];
  const usesVerifier = header.mitigations.verify || identity.audit;
  const facts = {
    Model: mock ? "the oracle mock (simulated)" : [...new Set(workers.map(modelLine))].join("; "),
    Verifier: verifier && modelLine(verifier),
    Server: [model.server, model.serverVersion].filter(Boolean).join(" "),
    Injected: mock && (injectionsText(mock) || "nothing"),
    "Mock verifier": mock && usesVerifier && `recall ${mock.recall}, false flags ${mock.falseFlags}`,
    [kind.name]: `${identity.chain}, version ${identity.chainVersion}, ${kind.hashed} ${identity.prompts}`,
    Documents: documentsLine(log),
    Mitigation: commaList(
      mitigation,
      attempts && `${attempts} attempts`,
      votes && `${votes} votes`,
      lessons && `lessons ${lessons}`,
    ),
    Tools: !programFacts(header).buildsOwnPrompts && identity.tools,
    Sampling: samplingLine(header),
    "Verifier's sampling":
      verifierSampling && `think ${verifierSampling.think}, maxTokens ${verifierSampling.maxTokens}`,
    Regraded: starts.some(({ regraded }) => regraded) && "from the replies of an earlier log",
    chaingrade: `${header.chaingrade}, log format ${header.format}`,
  };
  const rows = Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return [heading(2, "Provenance"), table(["What", "Value"], rows)];
}

/** For a report on several runs. `logs` are their files, in the same order. */
export function runsProvenance(runs: readonly NamedRun[], logs: readonly string[]): Block[] {
  const rows = runs.map(({ name, summary: { run, documents } }, index) => [
    name,
    run.chain,
    figure(documents.planned),
    String(run.seed),
    code(logs[index] ?? NO_DATA),
  ]);
  return [heading(2, "Provenance"), table(["Run", "Chain or agent", ">Documents", ">Seed", "Log"], rows)];
}
