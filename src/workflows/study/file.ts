import { flagKeys } from "../../answer/setup/setup.js";
import { SetupError } from "../../base/errors.js";
import { isRecord } from "../../base/json.js";
import { product } from "../../base/lists.js";
import { declaredIn, parseSettings } from "../../base/settings.js";
import { plainValues, readMapping, readSection, type Section } from "../../base/settings-file.js";
import { runSettings } from "../../run/settings.js";
import { FILE_SHAPE, studySettings } from "./settings.js";

type FileValues = Record<string, unknown>;

const CELL_KEYS = ["models", "mitigation", "setup", "param", "temperature", "think", "hard", "docs", "lessons"];
const ranges = flagKeys.omit({ mitigation: true, temperature: true, think: true }).extend(runSettings.shape);

/** A study file's keys are the command's flags. `param` comes back as `params`, the alternatives that it lists. */
export function readStudyFile(path: string): FileValues & { cells?: FileValues[] } {
  const study: Section = {
    name: "a study",
    settings: declaredIn(FILE_SHAPE),
    lists: ["temperature", "think"],
    aliases: {
      mitigations: "mitigation",
      model: "models",
      params: "param",
      setups: "setup",
      temperatures: "temperature",
    },
    others: { param: alternativesOf },
  };
  const cell: Section = {
    ...study,
    name: "a cell",
    settings: study.settings.filter(({ key }) => CELL_KEYS.includes(key)),
  };
  const read = (mapping: object, section: Section, where: string): FileValues => {
    const { param, ...values } = readSection(mapping, section, path, where);
    parseSettings(ranges, values, where);
    parseSettings(studySettings.omit({ cells: true }), values, where);
    return param ? { ...values, params: param } : values;
  };
  const cells = (value: unknown): FileValues[] => {
    if (!Array.isArray(value) || value.length === 0 || !value.every(isRecord)) {
      throw new SetupError(
        `${path}: cells must be a list, with entries such as "- { model: granite3.3:2b, docs: 40 }".`,
      );
    }
    return value.map((entry, index) => read(entry, cell, `${path}: cell ${index + 1}`));
  };
  const mapping = readMapping(path, "models: [smollm2:1.7b, granite3.3:2b]");
  return read(mapping, { ...study, others: { ...study.others, cells } }, path);
}

/** Several values of one key are alternatives, whether as `{ a: [1, 2] }`, `[a=1, a=2]` or `[{ a: 1 }, { a: 2 }]`. */
function alternativesOf(value: unknown): string[][] {
  if (Array.isArray(value) && value.length > 0 && value.every(isRecord)) return value.flatMap(alternativesOf);
  const pairs = isRecord(value)
    ? Object.entries(value).flatMap(([key, values]) => [values].flat().map((one) => `${key}=${one}`))
    : plainValues(value);
  const keys = [...new Set(pairs.map((pair) => pair.split("=")[0]))];
  return product(keys.map((key) => pairs.filter((pair) => pair.split("=")[0] === key)));
}
