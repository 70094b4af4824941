import { join } from "node:path";
import { mitigationText } from "../../answer/bind-mitigations.js";
import { Connections, type ModelAccess } from "../../answer/connection.js";
import { isByCode } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { canonicalJson, sameJson } from "../../base/json.js";
import { inTurn } from "../../base/lists.js";
import { lessonsHash } from "../../run/header.js";
import type { Models } from "../../run/model-sources.js";
import type { Plan, RunInputs, Subject } from "../../run/plan.js";
import { planRun } from "../../run/run.js";
import type { StudyCell } from "./cells.js";

/** What the cells of a study share. */
export interface StudyInputs extends Models, Pick<RunInputs, "watchdog"> {
  subjectWith(params: string[]): Promise<Subject>;
}

export interface CellPlan {
  plan: Plan;
  path: string;
}

/** Plans each cell, with its log in `folder`. Cells that turn out to be the same run are merged. */
export async function planStudy(
  cells: readonly StudyCell[],
  inputs: StudyInputs & ModelAccess,
  folder: string,
): Promise<{ plans: CellPlan[]; warnings: string[] }> {
  const connections = new Connections(inputs);
  const unableToThink = new Set<StudyCell>();
  for (const cell of inputs.mock ? [] : cells.filter(({ sharesThink }) => sharesThink)) {
    const model = await connections.open(cell.setup.model, "worker");
    if (model?.info.canThink === false) unableToThink.add(cell);
  }
  // The study's --think applies to the models that can think. If none can, it stays, so that planning refuses it.
  if (unableToThink.size === cells.length) unableToThink.clear();

  const warnings = [...unableToThink].map(({ setup }) => `${setup.model} cannot think, so its cells run without.`);
  const plans = new Map<string, CellPlan>();
  for (const cell of cells) {
    const setup = unableToThink.has(cell) ? { ...cell.setup, think: false } : cell.setup;
    const subject = await inputs.subjectWith(cell.params);
    const plan = await planRun(subject, { ...inputs, setup, params: cell.ownParams }, cell.settings);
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

/** Describes the cells for `--dry-run`, without contacting a server. */
export async function previewStudy(cells: readonly StudyCell[], inputs: StudyInputs) {
  const rows = await inTurn(cells, async ({ setup, settings, params, ownParams }) => {
    const plan = await (await inputs.subjectWith(params)).draft({ ...inputs, setup }, settings);
    const models = plan.stages.flatMap((stage) => (isByCode(stage) ? [] : (stage.choice.model ?? [])));
    const cell = {
      model: inputs.mock ? "mock" : [...new Set(models)].join("+") || (setup.model ?? ""),
      mitigation: mitigationText(plan.choices),
      setup: setup.source,
      param: ownParams.length > 0 ? ownParams : undefined,
      temperature: setup.temperature,
      think: setup.think || undefined,
      hard: plan.source.hard,
    };
    const lessons = typeof setup.lessons === "string" ? setup.lessons : null;
    const row = { ...cell, lessons, docs: plan.docs, mostCalls: plan.mostCalls * plan.docs * settings.epochs };
    return [canonicalJson([cell, lessonsHash(plan.lessons)]), row] as const;
  });
  // Cells that turn out to be the same run are listed once.
  return [...new Map(rows).values()];
}
