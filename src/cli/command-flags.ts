// Which flags each command has, under the headings of its help.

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
import { searchSettings } from "../search/settings.js";
import { serveSettings } from "../workflows/serve/settings.js";
import { ownSettings as study } from "../workflows/study/settings.js";
import type { FlagGroups } from "./add-flags.js";
import * as own from "./command-settings.js";
import type { CommandName } from "./commands.js";

// For flags that have no range and no fixed default, which a command reads just as they were typed.
const toggle = (help: string) => setting(flag.optional(), { help });
const word = (value: string, help: string) => setting(text.optional(), { value, help });

const { model, verifierModel } = modelSettings.shape;
const { docs, seed, documents, encoding } = documentSettings.shape;
const generator = documentSettings.pick({ seed: true, hard: true, traps: true, items: true }).shape;
const columns = documentSettings.pick({ text: true, id: true, encoding: true }).shape;
const { mitigation, ...mitigationOptions } = mitigationSettings.shape;
const { docId } = own.showDocSettings.shape;
const { epochs, overwrite, replay } = runSettings.shape;
const { verifierThink, tools } = stepSettings.shape;

const server = { ...serverSettings.shape, ...samplingSettings.shape };
const calls = { ...server, verifierModel, verifierThink, tools, ...callSettings.shape, ...cacheSettings.shape };
const json = toggle("print one JSON value in place of the text");
const { html } = study.shape;
const tolerance = setting(z.number().optional(), {
  value: "<cents>",
  help: "amounts within this many cents count as right",
});
const setup = word("<file>", "a set-up: each step's own model, mitigations and sampling");

const serveMitigation = word("<list>", "with no set-up, what every call gets (default: repair)");

const CHAIN = "Chain and documents";
const chainAndDocuments = { [CHAIN]: { ...chainSettings.shape, ...documentSettings.shape } };
const ownAgent = { "Your own agent": { ...agentSettings.shape, replay } };
const mock = { "The mock (simulated)": { ...mockSwitch.shape, ...mockSettings.shape } };
const budgets = { "Budgets (each stops with exit 3; the same command goes on)": budgetSettings.shape };
const log = {
  json,
  out: word("<file.jsonl>", "the log; reports lie beside it (default: named after the run, in runs/)"),
  overwrite,
};

export const COMMAND_FLAGS: Record<CommandName, FlagGroups> = {
  demo: { Options: { ...own.demoSettings.shape, html, json } },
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
      dryRun: toggle("print the cells and the most calls that they can take"),
    },
    ...mock,
    ...budgets,
    Output: { out: study.shape.out, overwrite, html, json },
  },
  optimize: {
    Models: { models: study.shape.models, ...serverSettings.shape, ...callSettings.shape, ...cacheSettings.shape },
    [CHAIN]: { ...chainSettings.shape, ...generator, documents: searchSettings.shape.documents, ...columns },
    ...ownAgent,
    Search: searchSettings.omit({ out: true, documents: true }).shape,
    ...mock,
    ...budgets,
    Output: { out: searchSettings.shape.out, json },
  },
  audit: {
    Model: { model, ...calls },
    ...chainAndDocuments,
    Audit: own.auditSettings.shape,
    ...mock,
    ...budgets,
    Output: log,
  },
  apply: {
    Model: { setup, model, ...calls },
    [CHAIN]: {
      ...chainSettings.shape,
      ...agentSettings.shape,
      documents: own.applySettings.shape.documents,
      ...columns,
      seed,
    },
    Mitigation: mitigationSettings.shape,
    ...budgets,
    Output: { out: own.applySettings.shape.out, overwrite, json },
  },
  serve: {
    "Set-up": {
      setup,
      agent: agentSettings.shape.agent,
      param: chainSettings.shape.param,
      mitigation: serveMitigation,
      forbid: mitigationOptions.forbid,
    },
    Model: { model, ...serverSettings.shape },
    Address: serveSettings.omit({ out: true, keepText: true }).shape,
    Output: {
      ...serveSettings.pick({ out: true, keepText: true }).shape,
      json: toggle("print the address as one line of JSON"),
    },
  },
  report: { Options: { tolerance, csv: toggle("also write one row a step, for a spreadsheet"), html, json } },
  regrade: {
    Options: {
      ...chainSettings.shape,
      ...agentSettings.shape,
      documents: word("<path>", "the run's documents, if their truths were corrected (default: as logged)"),
      ...columns,
      out: word("<file.jsonl>", "the new log (default: <log>.regraded.jsonl)"),
      overwrite: toggle("replace a log that is at --out"),
      replace: toggle("give the new log the old one's name, and keep that as <log>.before-regrade.jsonl"),
      html,
      json,
    },
  },
  trace: { Options: { ...own.traceSettings.shape, json } },
  compare: {
    Options: {
      tolerance,
      out: word("<file.md>", "the report (default: beside the baseline, named after the logs)"),
      html,
      json,
    },
  },
  gate: { Options: { ...own.gateSettings.shape, tolerance, json } },
  simulate: {
    Options: {
      ...own.simulateSettings.shape,
      html: toggle("also write a calculator: one offline page, with sliders"),
      json,
    },
  },
  learn: { Options: { ...own.learnSettings.shape, json } },
  "show-doc": {
    [CHAIN]: { ...chainSettings.shape, ...agentSettings.shape, ...generator, docId, documents, ...columns },
    Output: { json },
  },
  generate: {
    [CHAIN]: { ...chainSettings.shape, ...generator, docs },
    Output: {
      out: setting(text, { value: "<dir>", help: "gets <id>.txt and <id>.truth.json for each" }),
      overwrite: toggle("replace the documents that an earlier generate wrote there"),
      json,
    },
  },
  label: {
    Options: {
      confirm: toggle("turn the corrected drafts into truth files; needs no model"),
      ...chainSettings.shape,
      encoding,
      json,
    },
    Model: { model, ...server },
  },
  init: {
    Options: {
      agent: toggle("write an agent and a small data set, in place of a chain"),
      expect: setting(agentSettings.shape.expect, {
        value: "<columns>",
        list: "commas",
        help: "write the chain that these columns of --documents make",
      }),
      documents,
      ...columns,
    },
  },
  check: { ...chainAndDocuments, "Your own agent": agentSettings.shape, Output: { json } },
};
