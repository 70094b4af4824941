// Finding the logged call that answers a request, when an agent is run again with no model.
import { canonicalJson, sameJson } from "../../base/json.js";
import type { CallRecord, TryRecord } from "../../log/records.js";
import { hasSameSchemas } from "../../run/schemas-hash.js";
import { callId, type KnownCalls } from "./known-calls.js";

/** A call that is about to be made, as the log would hold it. */
type Request = Omit<CallRecord, "seed" | "reply">;

export type FindCall = (request: Request) => CallRecord | undefined;

export function sameCallIn(calls: KnownCalls): FindCall {
  return (request) => {
    const logged = calls.at(request).get(callId(request));
    return logged && sameJson(logged.messages, request.messages) && hasSameSchemas(logged, request.schemas)
      ? logged
      : undefined;
  };
}

/** For one run of a try: the same call, or else an unused one that differs only where a time or an id could stand. */
export function similarCallsIn(calls: KnownCalls, tried: TryRecord): FindCall {
  const keys = new Set<string | undefined>(tried.calls.map(({ key }) => key));
  const unused = new Set([...calls.at(tried).values()].filter(({ key }) => keys.has(key)));
  return (request) => {
    const words = wordsOf(request);
    const similar = [...unused]
      .filter(({ step, role, n }) => step === request.step && role === request.role && n === request.n)
      .filter((logged) => hasSameSchemas(logged, request.schemas))
      .map((logged) => ({ logged, changed: changedWords(wordsOf(logged), words) }))
      .filter(({ changed }) => Number.isFinite(changed))
      .sort((a, b) => a.changed - b.changed);
    const found = sameCallIn(calls)(request) ?? similar[0]?.logged;
    if (found) unused.delete(found);
    return found;
  };
}

const wordsOf = ({ messages }: Request): string[] => canonicalJson(messages).split(/\s|\\n/);

/** How many words differ. Infinity if a word differs that has a digit on neither side, which no time or id explains. */
function changedWords(logged: string[], now: string[]): number {
  if (logged.length !== now.length) return Infinity;
  const changed = logged.flatMap((word, index) => (word === now[index] ? [] : word + now[index]));
  return changed.every((pair) => /\d/.test(pair)) ? changed.length : Infinity;
}
