import { entriesOf } from "../../answer/bind-mitigations.js";
import { flagKeys, type NamedSetup, withFlags } from "../../answer/setup/setup.js";
import { readSetup } from "../../answer/setup/setup-file.js";
import { learns } from "../../answer/stage.js";
import { SetupError } from "../../base/errors.js";
import { groupBy } from "../../base/lists.js";
import { parseSettings } from "../../base/settings.js";
import { mockSwitch } from "../../mock/settings.js";
import { type RunSettings, runSettings } from "../../run/settings.js";
import type { CellSettings, StudySettings } from "./settings.js";

/** One run of a study. */
export interface StudyCell {
  setup: NamedSetup;
  settings: RunSettings;
  /** The chain's parameters, and those among them that tell this cell from others. */
  params: string[];
  ownParams: string[];
  /** `think` comes from the study as a whole, so it may be dropped for a model that cannot think. */
  sharesThink: boolean;
}

const STANDARD_MITIGATIONS = ["none", "retry", "verify"];

const kindsIn = (mitigation = "none") => entriesOf(mitigation).map(({ kind }) => kind);
const takesLessons = (mitigation?: string): boolean => learns({ kinds: kindsIn(mitigation) }, "lessons");
const verifies = (mitigation?: string): boolean => kindsIn(mitigation).some(({ usesVerifier }) => usesVerifier);
/** An empty list must still give one cell, in which that setting is unset. */
const orUnset = <T>(values: readonly T[]): (T | undefined)[] => (values.length > 0 ? [...values] : [undefined]);

/** Every model with every mitigation, and each set-up as one more cell, as a study file would list them. */
function gridOf(study: StudySettings, canBeHard: boolean, isMock: boolean): CellSettings[] {
  const { models, mitigation: given, setup, hard } = study;
  const cell = { models, mitigation: [], setup: [], hard: false, temperature: [], think: [], params: [] };
  const isStandard = given.length === 0 && (setup.length === 0 || (models.length > 0 && !isMock));
  const mitigation = isStandard ? STANDARD_MITIGATIONS : given;
  const clean: CellSettings[] = [
    ...(mitigation.length > 0 ? [{ ...cell, mitigation }] : []),
    ...setup.map((path) => ({ ...cell, setup: [path], models: readSetup(path).model === undefined ? models : [] })),
  ];
  if (hard) return [...clean, ...clean.map((twin) => ({ ...twin, hard }))];
  return isStandard && canBeHard ? [...clean, { ...cell, mitigation: ["none"], hard: true }] : clean;
}

function listedCells({ cells = [], models, mitigation, setup, hard }: StudySettings): CellSettings[] {
  if (models.length + mitigation.length + setup.length > 0 || hard) {
    throw new SetupError(
      "This study lists its cells. Give models, mitigation, setup and hard in each cell, not beside them.",
    );
  }
  const idle = cells.findIndex((cell) => cell.lessons !== undefined && !cell.mitigation.some(takesLessons));
  if (idle >= 0) {
    throw new SetupError(`Cell ${idle + 1} has a lessons file that it does not use. Add lessons to its mitigations.`);
  }
  return cells;
}

/** The cells are ordered by model, so that the server loads each model once. `common` holds the flags of all runs. */
export function cellsOf(study: StudySettings, common: Record<string, unknown>, canBeHard: boolean): StudyCell[] {
  const { mock } = parseSettings(mockSwitch, common);
  const perCell = { mitigation: undefined, temperature: undefined, think: undefined };
  const shared = parseSettings(flagKeys, { ...common, ...perCell });
  const entries = study.cells ? listedCells(study) : gridOf(study, canBeHard, mock);
  if (entries.some(({ models, setup }) => (mock ? models.length > 0 : models.length + setup.length === 0))) {
    const missing = study.cells
      ? "Name a model in every cell of the study file."
      : "Name the models with --models a,b or in a study file, or try it with --mock.";
    throw new SetupError(mock ? "Give --models or --mock, not both." : missing);
  }

  const cells = entries.flatMap((entry) => {
    const settings = parseSettings(runSettings, { ...common, hard: entry.hard, docs: entry.docs ?? common.docs });
    const axis = <T>(own: T[], whole: T[]) => orUnset(own.length > 0 ? own : whole);
    const flagSets = orUnset(entry.models)
      .flatMap((model) => orUnset(entry.mitigation).map((mitigation) => ({ model, mitigation })))
      .flatMap((flags) => axis(entry.temperature, study.temperature).map((temperature) => ({ ...flags, temperature })))
      .flatMap((flags) => axis(entry.think, study.think).map((think) => ({ ...flags, think })))
      .map((flags) => ({
        ...shared,
        ...flags,
        lessons: takesLessons(flags.mitigation) ? (entry.lessons ?? shared.lessons) : undefined,
        ...(!verifies(flags.mitigation) && { verifierModel: undefined, verifierThink: undefined }),
      }));
    const setups = orUnset(entry.setup).flatMap((path) =>
      flagSets.map((flags) => withFlags(flags, path === undefined ? {} : readSetup(path))),
    );
    return setups.flatMap((setup) =>
      paramsOf(study, entry).map((params) => {
        const sharesThink = Boolean(setup.think) && entry.think.length === 0 && setup.source === undefined;
        return { setup, settings, sharesThink, ...params };
      }),
    );
  });
  refuseUnused(study, shared, cells);
  return [...groupBy(cells, ({ setup }) => setup.model).values()].flat();
}

/** A cell's parameter replaces the study's of the same key. */
function paramsOf(study: StudySettings, cell: CellSettings): Pick<StudyCell, "params" | "ownParams">[] {
  const keyOf = (pair: string): string | undefined => pair.split("=")[0];
  const isConstant = (pair: string): boolean => study.params.every((pairs) => pairs.includes(pair));
  return orUnset(study.params).flatMap((whole = []) =>
    orUnset(cell.params).map((own = []) => {
      const kept = whole.filter((pair) => !own.some((other) => keyOf(other) === keyOf(pair)));
      return { params: [...kept, ...own], ownParams: [...kept.filter((pair) => !isConstant(pair)), ...own] };
    }),
  );
}

function refuseUnused({ target, untilDecided }: StudySettings, shared: NamedSetup, cells: readonly StudyCell[]): void {
  if (untilDecided && target !== undefined) {
    throw new SetupError("--target needs a fixed number of documents. Leave out --until-decided.");
  }
  if (untilDecided && cells.some(({ settings }) => settings.epochs > 1)) {
    throw new SetupError("--until-decided counts one epoch of each document. Leave out --epochs.");
  }
  const needs = [
    ["verifierModel", "--verifier-model", "verify"],
    ["verifierThink", "--verifier-think", "verify"],
    ["lessons", "--lessons", "lessons"],
  ] as const;
  for (const [key, flag, mitigation] of needs) {
    if (shared[key] !== undefined && cells.every(({ setup }) => setup[key] === undefined)) {
      throw new SetupError(`No cell uses ${flag}. Add --mitigation ${mitigation}.`);
    }
  }
  if (shared.lessons !== undefined && !cells.some(({ setup }) => setup.lessons === shared.lessons)) {
    throw new SetupError(
      `No cell uses ${shared.lessons}: each has its own lessons. Remove the lessons key beside cells.`,
    );
  }
}
