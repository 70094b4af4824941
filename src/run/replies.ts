// The replies of a measured run. Each comes from the log if it is there, and is otherwise fetched and logged.

import type { Call, ReplySource } from "../answer/answerer.js";
import { fingerprint } from "../base/json.js";
import { redactData } from "../base/secrets.js";
import type { CallRecord } from "../log/records.js";
import type { KeyLookUp, Oracle } from "../mock/oracle.js";
import { comparableMessages } from "../models/messages.js";
import type { MeasuredReply, Message } from "../models/model.js";
import { type Caller, callModel, tagOf } from "./model-call.js";
import type { Place } from "./program.js";

/** A call as the log holds it, before it has a reply. */
export type CallRequest = Omit<CallRecord, "seed" | "reply">;

/** How a grader takes part in the calls of one try. */
export interface CallHooks {
  /** Gives the mock the right answer to a call. */
  answerKey: KeyLookUp;
  /** Sees each call with its logged record, if it has one, and may refuse by throwing. */
  checkLogged?(call: Call, request: CallRequest, logged: CallRecord | undefined): void;
  /** Sees a model's reply before it is logged, and may refuse it by throwing. */
  checkReply?(call: Call, reply: MeasuredReply): void;
  /** The calls are made to find blame, and are no part of the run's cost. */
  isReplay?: boolean;
}

/** Gets the record of a call that the log lacks. */
export type Fetch = (call: Call, request: CallRequest, hooks: CallHooks) => Promise<CallRecord>;

export interface CallLog {
  callsAt(place: Place): readonly CallRecord[];
  write(record: CallRecord): void;
}

export interface ReplyContext {
  place: Place;
  log: CallLog;
  fetch: Fetch;
}

export function loggedReplies({ place, log, fetch }: ReplyContext, hooks: CallHooks): ReplySource {
  return async (call) => {
    const request = requestOf(call, place, hooks.isReplay);
    const logged = log.callsAt(place).find((record) => isSameCall(record, request));
    hooks.checkLogged?.(call, request, logged);
    if (logged) return logged.reply;
    const record = await fetch(call, request, hooks);
    log.write(record);
    return record.reply;
  };
}

export function fromModel(caller: Caller, mock: Oracle | undefined): Fetch {
  return async (call, request, { answerKey, checkReply }) => {
    const made = await callModel(caller, call, (sent) => mock?.expect(sent, call, answerKey));
    const { name, info } = made.connection;
    const { digest, traits } = info;
    checkReply?.(call, made.reply);
    const ownModel = made.isOwnModel ? { model: name, weights: digest || traits ? { digest, traits } : undefined } : {};
    const answered = { seed: made.request.seed, thoughtUnasked: made.thoughtUnasked || undefined, reply: made.reply };
    return Object.assign({}, request, ownModel, answered);
  };
}

/** Holds the calls of one try in memory, for a check that must leave the log as it is. */
export function scratchLog(logged: readonly CallRecord[] = []): CallLog {
  const calls = [...logged];
  return { callsAt: () => calls, write: (record) => void calls.push(record) };
}

/** An agent's request is identified by its key, so that its logged reply is still found after its step is renamed. */
export const isSameCall = (a: CallRequest, b: CallRequest): boolean =>
  (a.key ?? a.step) === (b.key ?? b.step) && a.role === b.role && a.n === b.n;

/** A call that was logged without a hash cannot show a change. */
export const hasSameSchemas = (logged: CallRequest, now: CallRequest): boolean =>
  logged.schemas === undefined || logged.schemas === now.schemas;

function requestOf(call: Call, place: Place, isReplay = false): CallRequest {
  const { messages, format, tools } = call.prompt;
  const { own } = call.task;
  const isOwnFormat = call.role === "worker" && format === own?.prompt.format;
  return {
    type: "call",
    ...tagOf(call, place),
    key: own?.key,
    replay: isReplay || undefined,
    messages: own ? comparableMessages(messages).map(withoutImagesOrSecrets) : messages,
    constraint: isOwnFormat || !format ? undefined : format === "json" ? "json" : "schema",
    // The schema and the native tools shape the reply too, but would make the log much larger.
    schemas: typeof format === "object" || tools ? fingerprint([format, tools], 12) : undefined,
  };
}

/** Each image becomes its hash, since it would otherwise be most of the log. */
function withoutImagesOrSecrets(message: Message): Message {
  const images = message.images?.map((image) => fingerprint(image));
  return redactData(images ? { ...message, images } : message);
}
