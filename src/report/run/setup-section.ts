import type { RunLog } from "../../analysis/trials/run-log.js";
import type { RunRecord } from "../../log/records.js";
import { mitigationsAt, modelAt, overridesAt, programFacts, usesAt, verifierAt } from "../../log/step-facts.js";
import { NO_DATA, thinkText } from "../page/figures.js";
import { type Block, code, heading, table, when } from "../page/page.js";

/** "done by code", or with a set-up "answered by granite3.3:2b". Empty where the run's one model goes without saying. */
export function whoAnswered(header: RunRecord, step: string): string {
  const model = modelAt(header, step);
  if (!model) return "done by code";
  const verifier = usesAt(header, "verify", step) && verifierAt(header, step);
  return (header.setup ?? header.stepModels)
    ? `answered by ${model.name}${verifier ? `, checked by ${verifier.name}` : ""}`
    : "";
}

/** "temperature 0.2", for each option. */
export const optionWords = (options: Record<string, unknown>): string[] =>
  Object.entries(options).map(([option, value]) => `${option} ${value}`);

function settingsText(header: RunRecord, step: string): string {
  const own = header.identity.steps?.[step];
  if (!own) return "";
  const { temperature, think, maxTokens, context } = own.sampling;
  const sampling = programFacts(header).setsOwnSampling
    ? optionWords(overridesAt(header, step))
    : [
        `temperature ${temperature}`,
        thinkText(think),
        `${maxTokens} of ${context} tokens`,
        own.tools === "native" && "native tools",
      ];
  const instructions = own.instructions !== undefined && "its own instructions";
  return [...sampling, own.attempts && `${own.attempts} attempts`, ...optionWords(own.options), instructions]
    .filter(Boolean)
    .join(", ");
}

/** How each step was answered, in a run whose steps differ. */
export function setupSection({ header }: RunLog): Block[] {
  const rows = header.steps.map((step) => [
    code(step),
    whoAnswered(header, step).replace(/^\w+ by /, ""),
    mitigationsAt(header, step).join(", ") || "none",
    settingsText(header, step) || NO_DATA,
  ]);
  const stepsDiffer = programFacts(header).setsOwnSampling ? header.stepModels : header.identity.steps;
  return when(stepsDiffer, heading(2, "The set-up"), table(["Step", "Answered by", "Mitigations", "Settings"], rows));
}
