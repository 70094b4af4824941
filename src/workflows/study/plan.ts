import { join } from "node:path";
import { canThink } from "../../answer/connection.js";
import type { StepSettings } from "../../answer/setup/settings.js";
import { isByCode, mostCalls } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { canonicalJson, sameJson } from "../../base/json.js";
import { sum } from "../../base/lists.js";
import { draftAgent } from "../../program/agent/draft.js";
import { agentMitigation } from "../../program/agent/header.js";
import { lessonsHash, mitigationOf } from "../../run/header.js";
import { draftPlan, type RunInputs } from "../../run/plan.js";
import { type AnyPlan, planRun, type Subject } from "../../run/run.js";
import { mostPieces } from "../../teach/sizing.js";
import type { Cell } from "./cells.js";

/** What the cells of a study share. */
export interface StudyInputs extends Omit<RunInputs, "chain" | "chainFlags" | "setup" | "params"> {
  chainWith(params: string[]): Promise<Subject>;
}

export interface CellPlan {
  plan: AnyPlan;
  path: string;
}

/** Each cell's plan and log in `folder`. Cells that come to the same run are one. */
export async function planStudy(
  cells: readonly Cell[],
  inputs: StudyInputs,
  folder: string,
): Promise<{ plans: CellPlan[]; warnings: string[] }> {
  const thoughtless = new Set<Cell>();
  for (const cell of inputs.mock ? [] : cells.filter(({ sharesThink }) => sharesThink)) {
    const model = await inputs.models(cell.setup.model ?? "", "worker");
    if (model && !(await canThink(model, inputs.signal))) thoughtless.add(cell);
  }
  // The study's --think is for the models that can. If none can, it is a mistake, which planning names.
  if (thoughtless.size === cells.length) thoughtless.clear();

  const warnings = [...thoughtless].map(({ setup }) => `${setup.model} cannot think, so its cells run without.`);
  const plans = new Map<string, CellPlan>();
  for (const cell of cells) {
    const setup = thoughtless.has(cell) ? { ...cell.setup, think: false } : cell.setup;
    const plan = await planRun(
      { ...inputs, ...(await inputs.chainWith(cell.params)), setup, params: cell.ownParams },
      cell.settings,
    );
    const path = join(folder, `${plan.name}.jsonl`);
    const twin = plans.get(path)?.plan.header;
    if (twin && !sameJson(twin.identity, plan.header.identity)) {
      throw new SetupError(
        `${twin.model.name} and ${plan.header.model.name} would share the log ${path}. Give one another name with: ollama cp`,
      );
    }
    plans.set(path, { plan, path });
    warnings.push(...plan.warnings);
  }
  return { plans: [...plans.values()], warnings };
}

/** A cell as `--dry-run` gives it. The optional keys are there where the study sets them. */
export interface CellPreview {
  model: string;
  mitigation: string;
  /** The lessons file, in a cell that uses one. */
  lessons: string | null;
  setup?: string;
  param?: string[];
  temperature?: number;
  think?: StepSettings["think"];
  hard: boolean;
  docs: number;
  mostCalls: number;
}

/** It asks no server. */
export async function previewStudy(
  cells: readonly Cell[],
  inputs: Omit<StudyInputs, "signal">,
): Promise<CellPreview[]> {
  const rows = new Map<string, CellPreview>();
  for (const { setup, settings, params, ownParams } of cells) {
    const own = { ...inputs, ...(await inputs.chainWith(params)), setup };
    const plan = await ("agent" in own ? draftAgent(own, settings) : draftPlan(own, settings));
    const isAgent = "agent" in plan;
    // An agent may spend all its calls at its dearest step.
    const calls = isAgent
      ? plan.limits.calls * Math.max(...plan.stages.map((stage) => mostCalls(stage)))
      : sum(plan.stages, (stage) => mostCalls(stage, mostPieces(stage, plan.probes)));
    const models = plan.stages.flatMap((stage) => (isByCode(stage) ? [] : (stage.choice.model ?? [])));
    const cell = {
      model: inputs.mock ? "mock" : [...new Set(models)].join("+") || (setup.model ?? ""),
      mitigation: isAgent ? agentMitigation(plan) : mitigationOf(plan),
      setup: setup.source,
      param: ownParams.length > 0 ? ownParams : undefined,
      temperature: setup.temperature,
      think: setup.think || undefined,
      hard: plan.source.hard,
    };
    rows.set(canonicalJson([cell, isAgent || lessonsHash(plan.lessons)]), {
      ...cell,
      lessons: typeof setup.lessons === "string" ? setup.lessons : null,
      docs: plan.docs,
      mostCalls: calls * plan.docs * settings.epochs,
    });
  }
  return [...rows.values()];
}
