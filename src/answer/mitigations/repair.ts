import { z } from "zod";
import { exactJson } from "../../base/exact-json.js";
import { sameCall } from "../../models/messages.js";
import type { NativeCall, Prompt, Reply } from "../../models/model.js";
import type { Problem } from "../../step/step.js";
import { adjusted, withTurns } from "../draft.js";
import { feedbackTurns } from "../feedback.js";
import { withCallGrammar, withToolNote } from "../grammar/call-grammar.js";
import { NO_CANDIDATE_FITS } from "../grammar/held-values.js";
import { safeSchema } from "../grammar/safe-schema.js";
import type { Sample } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import { plainText } from "../prompt.js";
import { findAnswer } from "../read/find-answer.js";
import { allowedTools, mustCall, problemUnder } from "../read/request-check.js";
import { rewritten } from "../read/rewritten.js";
import { dropThinking } from "../read/thinking.js";
import { withTypedValues } from "../read/typed-values.js";
import { callsEnding, writtenCalls } from "../read/written-calls.js";
import type { Task } from "../task.js";
import { specOf } from "../task.js";

/** The model's own working stays in view when it is asked again, since its answer rests on it. */
const MOST_QUOTED = 4000;

/** Asking again cannot shorten a prompt, and must not push the model from an honest "none" to a guess. */
const BEYOND_REPAIR = ["context_full", NO_CANDIDATE_FITS];

/** The request of a task, as far as it says which replies are errors. */
function requestOf({ own, steps, data }: Task): Prompt {
  const tools = steps.flatMap((step) => step.tools.map(specOf));
  return own?.prompt ?? { messages: [{ role: "user", content: data }], tools: tools.length > 0 ? tools : undefined };
}

const hasTools = (task: Task): boolean => allowedTools(requestOf(task)).length > 0;

function withReply(sample: Sample, task: Task, text: string, calls?: readonly NativeCall[]): Sample {
  const reply = rewritten(sample.reply, task, text, calls);
  return { n: sample.n, sureness: sample.sureness, reply, ...task.read(reply) };
}

/** The sample as the model meant it, where it wrote a call as text, a value in the wrong type, or JSON inside prose. */
function reread(sample: Sample, task: Task): Sample | undefined {
  const { reply, fault, wasExtracted, written } = sample;
  if (reply.stop !== "stop") return undefined;
  const request = requestOf(task);
  // A chain reads such an answer itself, and an agent that shows a code fence may count on one.
  const needsBareAnswer = wasExtracted && task.own && !request.messages.some(({ content }) => content.includes("```"));
  if (!fault) return needsBareAnswer ? withReply(sample, task, plainText(written)) : undefined;
  const { calls, prose } = reply.toolCalls?.length
    ? { calls: reply.toolCalls, prose: reply.text }
    : (writtenCalls(reply.text, request) ?? {});
  if (calls)
    return withReply(
      sample,
      task,
      prose ?? "",
      calls.map((call) => withTypedValues(call, request.tools ?? [])),
    );
  const { format } = request;
  const fits = z.unknown().refine((value) => format === "json" || !problemUnder(format ?? {}, value));
  const found = format && findAnswer(reply.text, (value) => fits.safeParse(value));
  return found && !found.problem ? withReply(sample, task, exactJson(found.written)) : undefined;
}

/**
 * Told to call a tool, a model that has finished often repeats its last call. The agent would run that tool twice, and
 * could go round for ever. This gives the tools of such calls.
 */
function repeatedTools({ toolCalls = [] }: Reply, task: Task): string[] {
  const made = requestOf(task).messages.flatMap((message) => message.toolCalls ?? []);
  return toolCalls.filter((call) => made.some((earlier) => sameCall(earlier, call))).map(({ name }) => name);
}

function forcing(task: Task, spent: readonly string[]): Task {
  return adjusted(task, (draft) => {
    if (task.own && hasTools(task)) return withCallGrammar(draft, task, spent);
    const { format = draft.schema } = draft;
    return { ...draft, tools: undefined, format: format === "json" ? format : safeSchema(format) };
  });
}

const FORCED: Problem = { reason: "forced", message: "The model failed twice, and a grammar then forced its reply." };

/** A valid reply passes untouched. Any other is read again, then asked for again, and at last forced by a grammar. */
export const repair = defineMitigation({
  name: "repair",
  summary: "mends a reply that breaks its tools' or its answer's schema, and leaves any other alone",
  helpsWith: { tool_error: 0.5, format_error: 2.5 },
  mostCalls: (inner) => 3 * inner,
  create: () => ({
    passesThrough: (task) => task.steps[0].isFreeText === true && !hasTools(task) && !task.own?.prompt.format,
    async sample(inner, task) {
      // Under a grammar for the final answer a model could not call its tools first, so it is told the form in words.
      const free =
        task.own?.prompt.format && hasTools(task)
          ? adjusted(task, (draft) => ({ ...withToolNote(draft, task), format: undefined }))
          : task;
      const first = await inner(free);
      const reason = first.fault?.reason ?? "wrapped_json";
      const read = reread(first, task) ?? first;
      if (!read.fault) return read === first ? first : { ...read, repaired: { by: "reading", reason } };
      const isOnlyCutOff =
        read.fault.outcome === "format_error" &&
        task.steps[0].isFreeText &&
        !task.own?.prompt.format &&
        !mustCall(requestOf(task));
      if (BEYOND_REPAIR.includes(reason) || isOnlyCutOff) return first;

      const turns = feedbackTurns(task, read.reply, read.fault.message, MOST_QUOTED);
      let spent: string[] = [];
      for (const by of ["asking", "forcing"] as const) {
        const again = await inner(by === "asking" ? withTurns(free, turns) : forcing(withTurns(task, turns), spent));
        const mended = reread(again, task) ?? again;
        if (mended.fault?.reason === NO_CANDIDATE_FITS) return mended;
        spent = repeatedTools(mended.reply, task);
        if (mended.fault || spent.length > 0) continue;
        const { toolCalls } = mended.reply;
        const working = read.reply.stop === "stop" && dropThinking(read.reply.text).trim();
        const kept =
          task.own && toolCalls && working && !callsEnding(working, requestOf(task))
            ? withReply(mended, task, working, toolCalls)
            : mended;
        const gate = read.gate && [...read.gate, ...(kept.gate ?? [])];
        return {
          ...kept,
          gate: gate ?? kept.gate,
          repaired: { by, reason },
          doubt: by === "forcing" ? FORCED : undefined,
        };
      }
      return first;
    },
  }),
});
