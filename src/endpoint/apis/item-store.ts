// The Responses API and the threads of the Messages API let a request name what came before by an id.

import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../../base/limits.js";
import { clip } from "../../base/words.js";
import type { ItemStore } from "./api.js";
import { BadRequest } from "./api.js";

export const itemStore = (): ItemStore =>
  new LRUCache({
    maxSize: LIMITS.keptItemBytes,
    ttl: LIMITS.keptItemSeconds * 1000,
    updateAgeOnGet: true,
    // An entry takes some memory however short it is.
    sizeCalculation: (items) => JSON.stringify(items).length + 500,
  });

/** An id gives access to a conversation, so it cannot be guessed. */
export const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll("-", "")}`;

/** `field` is where the request has the id. */
export function storedItems(store: ItemStore, id: string, field: string): object[] {
  const items = store.get(id);
  if (items) return items;
  throw new BadRequest(
    `${field} ${JSON.stringify(clip(id, 80))} is not known. It has expired, or was not stored, or came from another server. Send what it stands for.`,
    404,
    `${field.replace(/_id$/, "")}_not_found`,
  );
}
