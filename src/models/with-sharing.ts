import { fingerprint } from "../base/json.js";
import type { MeasuredModel, MeasuredReply } from "./model.js";

/** Replies by the `requestKey` that each of them carries. */
export type SharedReplies = Map<string, MeasuredReply>;

export function share(replies: SharedReplies, { transportRetries: _ownToThatRun, ...reply }: MeasuredReply): void {
  if (reply.requestKey !== undefined) replies.set(reply.requestKey, reply);
}

/**
 * For a server that names no digest, where the same name may be other weights tomorrow. A reply carries its request's
 * key into the log, so the runs of one study can share it for as long as their logs last, and no longer.
 */
export function withSharing(model: MeasuredModel, replies: SharedReplies | undefined): MeasuredModel {
  return {
    name: model.name,
    async chat(request, signal) {
      const requestKey = fingerprint([model.name, request], 24);
      const known = replies?.get(requestKey);
      if (known) return { ...known, reused: true };
      const reply = { ...(await model.chat(request, signal)), requestKey };
      if (replies) share(replies, reply);
      return reply;
    },
  };
}
