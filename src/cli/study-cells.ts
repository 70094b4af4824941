import { z } from "zod";
import { names } from "../agent/bind-mitigations.js";
import { SetupError } from "../base/errors.js";
import { numberFrom, parseSettings, type RunSettings, runSettings } from "../experiment/settings.js";
import type { Flags } from "./options.js";

export const studySettings = z.object({
  models: z.array(z.string()).default([]),
  mitigation: z.array(z.string()).default([]),
  target: numberFrom(0, 1).optional(),
  untilDecided: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});

const STANDARD_MITIGATIONS = ["none", "retry", "verify"];

/** The flags of each cell, as `run` would take them: model by model, so that the server loads each once. */
export function cellsOf(flags: Flags, canBeHard: boolean): { flags: Flags; settings: RunSettings }[] {
  const { models, mitigation: given, target, untilDecided } = parseSettings(studySettings, flags);
  if (Boolean(flags.mock) === models.length > 0) {
    throw new SetupError(
      flags.mock
        ? "Give --models or --mock, not both."
        : "Name the models with --models a,b or in a study file, or try it with --mock.",
    );
  }
  if (untilDecided && target !== undefined) {
    throw new SetupError("--target needs a fixed number of documents. Leave out --until-decided.");
  }
  if (untilDecided && Number(flags.epochs ?? 1) > 1) {
    throw new SetupError("--until-decided counts one epoch of each document. Leave out --epochs.");
  }
  const mitigations = given.length > 0 ? given : STANDARD_MITIGATIONS;
  for (const [flag, name, value] of [
    ["--verifier-model", "verify", flags.verifierModel],
    ["--lessons", "lessons", flags.lessons],
  ] as const) {
    if (value !== undefined && !mitigations.some((list) => names(list, name))) {
      throw new SetupError(`No cell uses ${flag}. Add --mitigation ${name}.`);
    }
  }

  const hardOnes = flags.hard ? mitigations : given.length === 0 && canBeHard ? ["none"] : [];
  const setUps = [
    ...mitigations.map((mitigation) => ({ mitigation, hard: false })),
    ...hardOnes.map((mitigation) => ({ mitigation, hard: true })),
  ];
  return (flags.mock ? [undefined] : models).flatMap((model) =>
    setUps.map(({ mitigation, hard }) => {
      const lessons = names(mitigation, "lessons") ? flags.lessons : undefined;
      const verifierModel = names(mitigation, "verify") ? flags.verifierModel : undefined;
      const own = { ...flags, model, mitigation, hard, lessons, verifierModel };
      return { flags: own, settings: parseSettings(runSettings, own) };
    }),
  );
}
