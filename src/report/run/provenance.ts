import type { RunLog } from "../../analysis/trials/run-log.js";
import type { RunRecord } from "../../log/records.js";
import type { Named } from "../charts/comparison-charts.js";
import { figure, NO_DATA } from "../page/figures.js";
import { type Block, code, heading, table } from "../page/page.js";

function modelLine({ name, parameters, quantization, digest }: RunRecord["model"]): string {
  return [name, parameters, quantization, digest ? `digest ${digest}` : "no digest"].filter(Boolean).join(", ");
}

export function provenanceSection({ header, planned, starts }: RunLog): Block[] {
  const { identity, model, verifier } = header;
  const { mock, sampling, traps, items, attempts, votes, lessons, agent, chosen } = identity;
  const parts = (...all: (string | number | false | null | undefined)[]): string => all.filter(Boolean).join(", ");
  const source =
    identity.documents === null
      ? `seed ${identity.seed}`
      : `from files or a list (hash ${identity.documents}), sampling seed ${identity.seed}`;
  const workers = header.stepModels ? Object.values(header.stepModels).map((own) => own.model) : [model];
  const overrides = [
    ...new Set(
      Object.values(agent?.options ?? {})
        .flatMap(Object.entries)
        .map((pair) => pair.join(" ")),
    ),
  ];
  const rows = [
    ["Model", mock ? "the oracle mock (simulated)" : [...new Set(workers.map(modelLine))].join("; ")],
    ["Verifier", verifier && modelLine(verifier)],
    ["Server", [model.server, model.serverVersion].filter(Boolean).join(" ")],
    [
      "Injected",
      mock && (mock.injections.map(({ step, fault, rate }) => `${step}=${fault}@${rate}`).join(", ") || "nothing"),
    ],
    [
      "Mock verifier",
      mock && (header.mitigations.verify || identity.audit) && `recall ${mock.recall}, false flags ${mock.falseFlags}`,
    ],
    [
      agent ? "Agent" : "Chain",
      `${identity.chain}, version ${identity.chainVersion}, ${agent ? "code" : "prompts"} ${identity.prompts}`,
    ],
    [
      "Documents",
      parts(
        planned.docs,
        source,
        chosen && { sample: "a sample", ids: "chosen by id", failures: "chosen failures" }[chosen.by],
        items && `${items} items`,
        traps.length > 0 && `traps ${traps.join("+")}`,
        planned.epochs > 1 && `${planned.epochs} epochs`,
      ),
    ],
    [
      "Mitigation",
      parts(
        identity.mitigation,
        attempts && `${attempts} attempts`,
        votes && `${votes} votes`,
        lessons && `lessons ${lessons}`,
      ),
    ],
    ["Tools", !agent && identity.tools],
    [
      "Sampling",
      agent
        ? `the agent's own${overrides.length > 0 ? `, but ${overrides.join(", ")}` : ""}`
        : Object.entries(sampling)
            .filter(([option]) => !identity.steps || !["temperature", "maxTokens", "context", "think"].includes(option))
            .map(([option, value]) => `${option} ${value}`)
            .join(", "),
    ],
    [
      "Verifier's sampling",
      identity.verifierSampling &&
        `think ${identity.verifierSampling.think}, maxTokens ${identity.verifierSampling.maxTokens}`,
    ],
    ["Regraded", starts.some(({ regraded }) => regraded) && "from the replies of an earlier log"],
    ["chaingrade", `${header.chaingrade}, log format ${header.format}`],
  ];
  return [
    heading(2, "Provenance"),
    table(
      ["What", "Value"],
      rows.flatMap(([name, value]) => (name && typeof value === "string" && value ? [[String(name), value]] : [])),
    ),
  ];
}

/** For a report on several runs. `logs` are their files, in the same order. */
export function runsProvenance(runs: readonly Named[], logs: readonly string[]): Block[] {
  const rows = runs.map(({ name, summary: { run, documents } }, index) => [
    name,
    run.chain,
    figure(documents.planned),
    String(run.seed),
    code(logs[index] ?? NO_DATA),
  ]);
  return [heading(2, "Provenance"), table(["Run", "Chain or agent", ">Documents", ">Seed", "Log"], rows)];
}
