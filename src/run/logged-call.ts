import { type Order, send } from "../answer/requests.js";
import { InfraError, type MeasuredReply } from "../models/model.js";
import type { Journal } from "./journal.js";
import type { Calling } from "./schedule.js";
import { schemasHash } from "./schemas-hash.js";

/**
 * Makes a call and logs it. Undefined if the infrastructure lost it. `vet` sees a new reply before it is logged, and may
 * refuse it by throwing. In a regrade the reply comes from the earlier log, and is undefined if that has none.
 */
export function* loggedCall(
  journal: Journal,
  order: Order,
  vet: (reply: MeasuredReply) => void,
): Calling<MeasuredReply | undefined> {
  const { tag, seed, prompt } = order;
  if (journal.earlier) {
    const found = journal.earlier.recordsFor(tag, prompt);
    for (const record of found) journal.write(record);
    return found.find((record) => record.type === "call")?.reply;
  }
  try {
    const { reply, thoughtUnasked } = yield* send(order);
    vet(reply);
    const constraint = prompt.format && (prompt.format === "json" ? "json" : "schema");
    journal.write({
      type: "call",
      ...tag,
      seed,
      messages: prompt.messages,
      constraint,
      schemas: schemasHash(prompt),
      thoughtUnasked: thoughtUnasked || undefined,
      reply,
    });
    return reply;
  } catch (error) {
    if (!(error instanceof InfraError)) throw error;
    const { reason, message, transportRetries } = error;
    journal.write({ type: "infra", ...tag, reason, message, transportRetries });
    return undefined;
  }
}
