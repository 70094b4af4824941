import { z } from "zod";
import { names } from "../../answering/bind-mitigations.js";
import { SetupError } from "../../base/errors.js";
import { numberFrom, parseSettings } from "../../base/settings.js";
import type { Flags } from "../../cli/options.js";
import { type RunSettings, runSettings } from "../../evaluation/settings.js";

const grid = z.object({
  models: z.array(z.string()).default([]),
  mitigation: z.array(z.string()).default([]),
  hard: z.boolean().default(false),
});

export const studySettings = grid.extend({
  /** From a study file, in place of the grid of every model with every mitigation. */
  cells: z
    .array(grid.extend({ docs: z.number().optional(), lessons: z.string().optional(), think: z.unknown().optional() }))
    .optional(),
  target: numberFrom(0, 1).optional(),
  untilDecided: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});

type StudySettings = z.output<typeof studySettings>;

interface SetUp {
  models: string[];
  mitigation: string;
  hard: boolean;
  docs?: number;
  lessons?: string;
  think?: unknown;
}

export interface Cell {
  flags: Flags;
  settings: RunSettings;
  /** It thinks because the whole study does. */
  sharesThink: boolean;
}

const STANDARD_MITIGATIONS = ["none", "retry", "verify"];

function gridOf({ models, mitigation: given, hard }: StudySettings, canBeHard: boolean): SetUp[] {
  const mitigations = given.length > 0 ? given : STANDARD_MITIGATIONS;
  const hardOnes = hard ? mitigations : given.length === 0 && canBeHard ? ["none"] : [];
  return [
    ...mitigations.map((mitigation) => ({ models, mitigation, hard: false })),
    ...hardOnes.map((mitigation) => ({ models, mitigation, hard: true })),
  ];
}

function listOf({ cells = [], models, mitigation, hard }: StudySettings): SetUp[] {
  if (models.length + mitigation.length > 0 || hard) {
    throw new SetupError("This study lists its cells. Give models, mitigation and hard in each cell, not beside them.");
  }
  const idle = cells.findIndex(
    (cell) => cell.lessons !== undefined && !cell.mitigation.some((own) => names(own, "lessons")),
  );
  if (idle >= 0) {
    throw new SetupError(`Cell ${idle + 1} has a lessons file that it does not use. Add lessons to its mitigations.`);
  }
  return cells.flatMap((cell) =>
    (cell.mitigation.length > 0 ? cell.mitigation : ["none"]).map((own) => ({ ...cell, mitigation: own })),
  );
}

/** The lessons file that a cell reads: its own, or else the study's. */
function lessonsOf({ mitigation, lessons }: SetUp, flags: Flags): unknown {
  return names(mitigation, "lessons") ? (lessons ?? flags.lessons) : undefined;
}

/** The flags of each cell, as `run` would take them: model by model, so that the server loads each once. */
export function cellsOf(flags: Flags, canBeHard: boolean): Cell[] {
  const settings = parseSettings(studySettings, flags);
  const setUps = settings.cells ? listOf(settings) : gridOf(settings, canBeHard);
  refuseConflicts(flags, settings, setUps);

  const models = flags.mock ? [undefined] : [...new Set(setUps.flatMap((setUp) => setUp.models))];
  return models.flatMap((model) =>
    setUps
      .filter((setUp) => model === undefined || setUp.models.includes(model))
      .map((setUp) => {
        const { mitigation, hard, docs = flags.docs, think = flags.think } = setUp;
        const lessons = lessonsOf(setUp, flags);
        const { verifierModel, verifierThink } = names(mitigation, "verify") ? flags : ({} as Flags);
        const own = { ...flags, model, mitigation, hard, docs, think, lessons, verifierModel, verifierThink };
        const settings = parseSettings(runSettings, own);
        return { flags: own, settings, sharesThink: settings.think !== false && setUp.think === undefined };
      }),
  );
}

function refuseConflicts(flags: Flags, { cells, target, untilDecided }: StudySettings, setUps: SetUp[]): void {
  if (setUps.some(({ models }) => Boolean(flags.mock) === models.length > 0)) {
    const missing = cells
      ? "Name a model in every cell of the study file."
      : "Name the models with --models a,b or in a study file, or try it with --mock.";
    throw new SetupError(flags.mock ? "Give --models or --mock, not both." : missing);
  }
  if (untilDecided && target !== undefined) {
    throw new SetupError("--target needs a fixed number of documents. Leave out --until-decided.");
  }
  if (untilDecided && Number(flags.epochs ?? 1) > 1) {
    throw new SetupError("--until-decided counts one epoch of each document. Leave out --epochs.");
  }
  for (const [flag, name, value] of [
    ["--verifier-model", "verify", flags.verifierModel],
    ["--verifier-think", "verify", flags.verifierThink],
    ["--lessons", "lessons", flags.lessons],
  ] as const) {
    if (value !== undefined && !setUps.some(({ mitigation }) => names(mitigation, name))) {
      throw new SetupError(`No cell uses ${flag}. Add --mitigation ${name}.`);
    }
  }
  if (flags.lessons !== undefined && !setUps.some((setUp) => lessonsOf(setUp, flags) === flags.lessons)) {
    throw new SetupError(
      `No cell uses ${flags.lessons}: each has its own lessons. Remove the lessons key beside cells.`,
    );
  }
}
