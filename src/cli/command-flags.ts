// Which flags each command has. Those that several share are declared beside the code that uses them.

import { z } from "zod";
import {
  budgetSettings,
  cacheSettings,
  callSettings,
  mitigationSettings,
  modelSettings,
  samplingSettings,
  stepSettings,
} from "../answer/setup/settings.js";
import { flag, setting, text } from "../base/settings.js";
import { documentSettings } from "../documents/settings.js";
import { mockSettings, mockSwitch } from "../mock/settings.js";
import { serverSettings } from "../models/settings.js";
import { agentSettings, chainSettings } from "../program/settings.js";
import { runSettings } from "../run/settings.js";
import { searchSettings } from "../workflows/optimize/settings.js";
import { ownSettings as study } from "../workflows/study/settings.js";
import type { FlagGroups } from "./add-flags.js";
import type { CommandName } from "./commands.js";

// A flag that only one command has. That command checks its range, and fills in its default.
const on = (help: string) => setting(flag.optional(), { help });
const word = (value: string, help: string) => setting(text.optional(), { value, help });
const figure = (value: string, help: string) => setting(z.number().optional(), { value, help });

const { model, verifierModel } = modelSettings.shape;
const {
  docs,
  documents,
  text: textColumn,
  id,
  encoding,
  sample: _sample,
  only: _only,
  ...generator
} = documentSettings.shape;
const { mitigation, ...mitigationOptions } = mitigationSettings.shape;
const { epochs, overwrite, replay } = runSettings.shape;
const { verifierThink, tools } = stepSettings.shape;

const server = { ...serverSettings.shape, ...samplingSettings.shape };
const calls = { ...server, verifierModel, verifierThink, tools, ...callSettings.shape, ...cacheSettings.shape };
const json = on("print one JSON value in place of the text");
const { html } = study.shape;
const tolerance = figure("<cents>", "amounts within this many cents count as right");
const docId = figure("<n>", "which document (default: 1)");
const setup = word("<file>", "a set-up: each step's own model, mitigations and sampling");

const CHAIN = "Chain and documents";
const chainAndDocuments = { [CHAIN]: { ...chainSettings.shape, ...documentSettings.shape } };
const columns = { text: textColumn, id, encoding };
const ownAgent = { "Your own agent": { ...agentSettings.shape, replay } };
const mock = { "The mock (simulated)": { ...mockSwitch.shape, ...mockSettings.shape } };
const budgets = { "Budgets (each stops with exit 3; the same command goes on)": budgetSettings.shape };
const log = {
  json,
  out: word("<file.jsonl>", "the log; reports lie beside it (default: named after the run, in runs/)"),
  overwrite,
};

export const COMMAND_FLAGS: Record<CommandName, FlagGroups> = {
  demo: {
    Options: {
      docs: figure("<n>", "how many documents (default: 100)"),
      seed: generator.seed,
      out: word("<dir>", "where the logs and reports go (default: runs/demo)"),
      ...{ html, json },
    },
  },
  run: {
    Model: { model, setup, ...calls },
    ...chainAndDocuments,
    ...ownAgent,
    Mitigation: { mitigation, ...mitigationOptions, epochs },
    ...mock,
    ...budgets,
    Output: {
      ...log,
      html,
      saveSetup: word("<file>", "also write the set-up that `apply` needs to do just what this run did"),
    },
  },
  study: {
    Models: { models: study.shape.models, setup: study.shape.setup, ...calls },
    ...chainAndDocuments,
    ...ownAgent,
    Mitigations: { mitigation: study.shape.mitigation, ...mitigationOptions, epochs },
    Decision: {
      ...study.pick({ target: true, untilDecided: true }).shape,
      dryRun: on("print the cells and the most calls that they can take"),
    },
    ...mock,
    ...budgets,
    Output: { out: study.shape.out, overwrite, html, json },
  },
  optimize: {
    Models: { models: study.shape.models, ...serverSettings.shape, ...callSettings.shape, ...cacheSettings.shape },
    [CHAIN]: { ...chainSettings.shape, ...generator, documents, ...columns },
    Search: searchSettings.omit({ out: true }).shape,
    ...mock,
    ...budgets,
    Output: { out: searchSettings.shape.out, json },
  },
  audit: {
    Model: { model, ...calls },
    ...chainAndDocuments,
    Audit: {
      steps: setting(z.array(text).optional(), {
        value: "<list>",
        list: "commas",
        help: "the steps whose answers it judges (default: all)",
      }),
      repeats: figure("<n>", "how often each answer is judged (default: 2)"),
      mitigation: word("<name>", "constrain or json, to hold the verifier to its schema (default: none)"),
    },
    ...mock,
    ...budgets,
    Output: log,
  },
  apply: {
    Model: { setup, model, ...calls },
    [CHAIN]: {
      ...chainSettings.shape,
      ...agentSettings.shape,
      documents: setting(text, {
        value: "<path>",
        help: "a CSV, TSV, JSON Lines or JSON file, or a folder of text files and e-mails; they need no truth",
      }),
      ...columns,
      seed: generator.seed,
    },
    Mitigation: mitigationSettings.shape,
    ...budgets,
    Output: {
      out: word("<file>", "one line a document, or one row where it ends in .csv (default: answers.jsonl)"),
      overwrite,
      json,
    },
  },
  report: { Options: { tolerance, csv: on("also write one row a step, for a spreadsheet"), html, json } },
  regrade: {
    Options: {
      ...chainSettings.shape,
      ...agentSettings.shape,
      documents: word("<path>", "the run's documents, if their truths were corrected (default: as logged)"),
      ...columns,
      out: word("<file.jsonl>", "the new log (default: <log>.regraded.jsonl)"),
      overwrite: on("replace a log that is at --out"),
      replace: on("give the new log the old one's name, and keep that as <log>.before-regrade.jsonl"),
      ...{ html, json },
    },
  },
  trace: {
    Options: {
      doc: word("<id>", "which document, by its own id"),
      docId: word("<n>", "which document, by its number (default: 1)"),
      epoch: figure("<n>", "which epoch (default: 1)"),
      json,
    },
  },
  compare: {
    Options: {
      tolerance,
      out: word("<file.md>", "the report (default: beside the baseline, named after the logs)"),
      html,
      json,
    },
  },
  gate: {
    Options: {
      margin: figure("<rate>", "the drop that a pass must rule out (default: 0.1)"),
      minRate: figure("<rate>", "also fail if the candidate's end-to-end rate is below this"),
      strict: on("exit 1 when the result is inconclusive or undecided"),
      junit: word("<file>", "write JUnit XML"),
      markdown: word("<file>", "append Markdown, as to $GITHUB_STEP_SUMMARY"),
      ...{ tolerance, json },
    },
  },
  simulate: {
    Options: {
      accuracy: figure("<rate>", "the chance that a step is right (default: 0.85)"),
      steps: figure("<n>", "the chain's length (default: 10)"),
      recall: figure("<rate>", "share of wrong answers that the verifier fails (default: 0.9)"),
      falseFlags: figure("<rate>", "share of right answers that it fails (default: 0)"),
      visible: figure("<rate>", "share of failures that code can see (default: all for retry, none for verify)"),
      from: word("<log>", "take these from a real run, step by step"),
      trials: figure("<n>", "chains in the Monte Carlo (default: 10000)"),
      seed: figure("<n>", "seeds the Monte Carlo (default: 42)"),
      out: word("<file.md>", "the report (default: runs/simulate.md)"),
      html: on("also write a calculator: one offline page, with sliders"),
      json,
    },
  },
  learn: {
    Options: {
      out: word("<file>", "the lessons file; an existing one is merged into (default: lessons.md)"),
      budget: figure("<characters>", "the most lesson text for one step's prompt (default: 400)"),
      json,
    },
  },
  "show-doc": {
    [CHAIN]: { ...chainSettings.shape, ...agentSettings.shape, ...generator, docId, documents, ...columns },
    Output: { json },
  },
  generate: {
    [CHAIN]: { ...chainSettings.shape, ...generator, docs },
    Output: {
      out: setting(text, { value: "<dir>", help: "gets <id>.txt and <id>.truth.json for each" }),
      overwrite: on("replace the documents that an earlier generate wrote there"),
      json,
    },
  },
  label: {
    Options: {
      confirm: on("turn the corrected drafts into truth files; needs no model"),
      ...chainSettings.shape,
      encoding,
      json,
    },
    Model: { model, ...server },
  },
  init: { Options: { agent: on("write an agent and a small data set, in place of a chain") } },
  check: { ...chainAndDocuments, "Your own agent": agentSettings.shape, Output: { json } },
};
