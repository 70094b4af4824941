import type { RunLog } from "../../analysis/trials/run-log.js";
import type { RunRecord } from "../../log/records.js";
import { modelAt, verifierAt } from "../../log/step-facts.js";
import { NO_DATA, thinkText } from "../page/figures.js";
import { type Block, code, heading, table, when } from "../page/page.js";

/** "done by code", or with a set-up "answered by qwen3:8b". Empty where the run's one model goes without saying. */
export function whoAnswered(header: RunRecord, step: string): string {
  const model = modelAt(header, step);
  if (!model) return "done by code";
  const verifier = header.mitigations.verify?.includes(step) && verifierAt(header, step);
  return (header.setup ?? header.stepModels)
    ? `answered by ${model.name}${verifier ? `, checked by ${verifier.name}` : ""}`
    : "";
}

/** How each step was answered, in a run whose steps differ. */
export function setupSection({ header }: RunLog): Block[] {
  const { agent } = header.identity;
  const rows = header.steps.map((step) => {
    const own = header.identity.steps?.[step];
    const mitigations = Object.keys(header.mitigations).filter((name) => header.mitigations[name]?.includes(step));
    const settings = own && [
      ...(agent
        ? Object.entries(agent.options[step] ?? {}).map((pair) => pair.join(" "))
        : [
            `temperature ${own.sampling.temperature}`,
            thinkText(own.sampling.think),
            `${own.sampling.maxTokens} of ${own.sampling.context} tokens`,
            own.tools === "native" && "native tools",
          ]),
      own.attempts && `${own.attempts} attempts`,
      ...Object.entries(own.options).map(([key, value]) => `${key} ${value}`),
      own.instructions !== undefined && "its own instructions",
    ];
    return [
      code(step),
      whoAnswered(header, step).replace(/^\w+ by /, ""),
      mitigations.join(", ") || "none",
      settings?.filter(Boolean).join(", ") || NO_DATA,
    ];
  });
  return when(
    agent ? header.stepModels : header.identity.steps,
    heading(2, "The set-up"),
    table(["Step", "Answered by", "Mitigations", "Settings"], rows),
  );
}
