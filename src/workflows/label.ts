import { connect } from "../answer/connection.js";
import { safeSchema } from "../answer/grammar/safe-schema.js";
import { firstDraft } from "../answer/prompt.js";
import { findAnswer } from "../answer/read/find-answer.js";
import { faultOfEnding } from "../answer/read/reading.js";
import type { StepSettings } from "../answer/setup/settings.js";
import { SetupError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { type FileKind, NEW_FILE, removeOwnFile, saveOwnFile } from "../base/own-files.js";
import { type DocumentFiles, listDocuments, parseTruth, readDocumentText, readJsonFile } from "../documents/folder.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import { InfraError, type MeasuredReply, type Model } from "../models/model.js";
import type { Chain, Drafting } from "../program/chain/define/define-chain.js";
import { jsonSchemaOf, shapeOf } from "../step/json-schema.js";
import { largestOf, samplingFor, withRoomToRetry } from "../teach/sizing.js";

export interface Labelled {
  file: string;
  status: "drafted" | "confirmed" | "lost";
  /** What a person should look at. */
  doubts: string[];
}

function draftingOf({ definition }: Chain): Drafting {
  if (definition.drafting) return definition.drafting;
  throw new SetupError(
    `Chain ${definition.name} does not say how to draft its truth. Give it "drafting", or write each <id>.truth.json yourself.`,
  );
}

const asFile = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Drafts a truth for each document that has neither a truth nor a draft. It never touches one that is there. */
export async function* draftTruths(
  folder: string,
  chain: Chain,
  model: Model,
  settings: StepSettings & { seed: number; encoding?: string },
  signal: AbortSignal,
): AsyncGenerator<Labelled> {
  const drafting = draftingOf(chain);
  const schema = jsonSchemaOf(drafting.schema);
  const jobs = listDocuments(folder)
    .filter(({ hasTruth, hasDraft }) => !hasTruth && !hasDraft)
    .map((files) => {
      const text = readDocumentText(files.text, settings.encoding);
      const { messages } = firstDraft({ duty: drafting.instructions, shape: shapeOf(schema), schema }, text);
      return { files, text, prompt: { messages, format: safeSchema(schema) } };
    });
  if (jobs.length === 0) return;

  const connection = await connect(model, { nativeTools: false, think: settings.think !== false }, {}, signal);
  // A truth says what its document says, with keys.
  const exchanges = jobs.map(({ prompt, text }) => ({
    prompt: estimatePromptTokens(prompt),
    answer: 2 * estimateTokens(text),
  }));
  const sizes = largestOf(exchanges.map(withRoomToRetry));
  const { sampling } = samplingFor(settings, sizes, sizes, connection.info.maxContext ?? Infinity);
  await connection.warmUp(sampling, signal);
  for (const [index, { files, text, prompt }] of jobs.entries()) {
    const tag = { document: index + 1, epoch: 1, step: "label", role: "worker" as const, n: 1 };
    try {
      const reply = await connection.chat({ ...prompt, sampling, seed: settings.seed, tag }, signal);
      const { draft, doubts } = readDraft(reply, drafting, text);
      saveOwnFile(files.draft, asFile({ origin: `model-labelled by ${model.name}`, doubts, ...draft }), NEW_FILE);
      yield { file: files.draft, status: "drafted", doubts };
    } catch (error) {
      if (!(error instanceof InfraError)) throw error;
      // The server is in trouble, and the same command goes on from here.
      return yield { file: files.text, status: "lost", doubts: [error.message] };
    }
  }
}

function readDraft(reply: MeasuredReply, drafting: Drafting, text: string): { draft: object; doubts: string[] } {
  const fault = faultOfEnding(reply);
  const found = fault ? { problem: fault } : findAnswer(reply.text, (value) => drafting.schema.safeParse(value));
  if (!found.problem) return { draft: Object(found.answer), doubts: drafting.doubts?.(found.answer, text) ?? [] };
  const form = shapeOf(jsonSchemaOf(drafting.schema));
  return {
    draft: "nearest" in found && isRecord(found.nearest) ? found.nearest : {},
    doubts: [`The model gave no usable draft. ${found.problem.message} Check every value, and complete it as ${form}`],
  };
}

/** All that a draft said is in its truth file by the time that it is removed, so this is no more than a new name. */
const CONFIRMED_DRAFT: FileKind = {
  name: "a confirmed draft",
  recognizes: (_start, path) => /\.draft\.json$/i.test(path),
};

/** Turns every draft into a truth, or none if one of them is not valid. */
export function confirmDrafts(folder: string, chain: Chain, encoding?: string): Labelled[] {
  const drafting = draftingOf(chain);
  const errors: string[] = [];
  const read = (files: DocumentFiles) => {
    if (files.hasTruth) {
      throw new SetupError(`${files.draft} and ${files.truth} both exist. Delete the one that is out of date.`);
    }
    const written = readJsonFile(files.draft, encoding);
    const { doubts: _ofTheModel, origin = "drafted", ...draft } = isRecord(written) ? written : {};
    const truth = parseTruth(files.draft, draft, chain.definition.truthFile ?? drafting.schema);
    const doubts = drafting.doubts?.(truth, readDocumentText(files.text, encoding)) ?? [];
    return { files, doubts, content: { origin: `${origin}, then confirmed`, ...draft, ...Object(truth) } };
  };
  const ready = listDocuments(folder)
    .filter(({ hasDraft }) => hasDraft)
    .flatMap((files) => {
      try {
        return [read(files)];
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        errors.push(error.message);
        return [];
      }
    });
  if (errors.length > 0) {
    throw new SetupError(`${errors.join("\n")}\nNothing was confirmed. Correct the drafts, then run this again.`);
  }
  return ready.map(({ files, doubts, content }) => {
    saveOwnFile(files.truth, asFile(content), NEW_FILE);
    removeOwnFile(files.draft, CONFIRMED_DRAFT);
    return { file: files.truth, status: "confirmed", doubts };
  });
}
