import { answerer, byModel, lastAttempt } from "../answer/answerer.js";
import { Connections, type ModelAccess } from "../answer/connection.js";
import { firstDraft } from "../answer/prompt.js";
import { findAnswer } from "../answer/read/find-answer.js";
import { faultOfEnding } from "../answer/read/reading.js";
import type { SamplingSettings } from "../answer/setup/settings.js";
import { briefOf } from "../answer/task.js";
import { SetupError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { present } from "../base/lists.js";
import { type FileKind, NEW_FILE, removeOwnFile, saveOwnFile } from "../base/own-files.js";
import type { Drafting } from "../documents/definition.js";
import { type DocumentFiles, listDocuments, parseTruth, readDocumentText, readJsonFile } from "../documents/folder.js";
import { DEFAULT_SEED } from "../documents/settings.js";
import { estimatePromptTokens, estimateTokens } from "../models/estimate-tokens.js";
import { InfraError, type MeasuredReply } from "../models/model.js";
import { type Chain, defineChain } from "../program/chain/define/define-chain.js";
import { chainSubject } from "../program/chain/subject.js";
import { callModel } from "../run/model-call.js";
import type { Program } from "../run/program.js";
import { type Job, schedule } from "../run/scheduler.js";
import { Watchdog } from "../run/watchdog.js";
import { jsonSchemaOf, shapeOf } from "../step/json-schema.js";
import { largestOf, samplingFor, withRoomToRetry } from "../teach/sizing.js";

export interface Labelled {
  file: string;
  status: "drafted" | "confirmed" | "lost";
  /** What a person should check in this file. */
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
export async function draftTruths(
  folder: string,
  chain: Chain,
  settings: SamplingSettings & { model: string; encoding?: string },
  access: ModelAccess,
  onDrafted: (result: Labelled) => void,
): Promise<void> {
  const drafting = draftingOf(chain);
  const documents = listDocuments(folder)
    .filter(({ hasTruth, hasDraft }) => !hasTruth && !hasDraft)
    .map((files) => ({ files, text: readDocumentText(files.text, settings.encoding) }));
  if (documents.length === 0) return;

  const texts = documents.map(({ text }) => text);
  const program = await draftingProgram(drafting, texts, settings, new Connections(access));
  const stage = present(program.stages[0], "step");
  await program.warmUp(access.signal);
  const job: Job = async ({ send }) => {
    for (const [index, { files, text }] of documents.entries()) {
      const caller = { program, place: { document: index + 1, epoch: 1 }, seed: DEFAULT_SEED, send };
      try {
        const ask = answerer(async (call) => (await callModel(caller, call)).reply);
        const answered = await ask(stage, stage.taskFor(text, {}, text));
        const { draft, doubts } = readDraft(lastAttempt(byModel(answered)).sample.reply, drafting, text);
        saveOwnFile(files.draft, asFile({ origin: `model-labelled by ${settings.model}`, doubts, ...draft }), NEW_FILE);
        onDrafted({ file: files.draft, status: "drafted", doubts });
      } catch (error) {
        if (!(error instanceof InfraError)) throw error;
        // The server is in trouble, and the same command goes on from here.
        return onDrafted({ file: files.text, status: "lost", doubts: [error.message] });
      }
    }
  };
  await schedule([[job]], 1, new Watchdog({}, access.signal));
  access.signal.throwIfAborted();
}

/** A chain of one constrained step, which writes a truth, with room for the longest of these texts. */
async function draftingProgram(
  { instructions, schema }: Drafting,
  texts: readonly string[],
  settings: SamplingSettings & { model: string },
  connections: Connections,
): Promise<Program> {
  const { model, temperature, think } = settings;
  const chain = defineChain({ name: "label", expect: () => ({}) }).step({
    name: "label",
    input: (text) => text,
    instructions,
    schema,
  });
  const brief = briefOf(present(chain.steps[0], "step").visible, "text");
  // A truth repeats what its document says and adds keys, so it is assumed to be twice as long.
  const sizes = largestOf(
    texts.map((text) =>
      withRoomToRetry({ prompt: estimatePromptTokens(firstDraft(brief, text)), answer: 2 * estimateTokens(text) }),
    ),
  );
  const worker = await connections.open(model, "worker", { think: Boolean(think) });
  const { maxTokens, context } = samplingFor(settings, sizes, sizes, worker?.info.maxContext ?? Infinity).sampling;
  const setup = { model, temperature, think, maxTokens, context, mitigation: "constrain" };
  return (await chainSubject(chain).prepare(setup, connections, {})).program;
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

/** A draft is removed only after its content is in the truth file, so its name is enough to recognise it by. */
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
