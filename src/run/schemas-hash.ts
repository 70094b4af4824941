import { fingerprint } from "../base/json.js";
import type { CallRecord } from "../log/records.js";
import type { Prompt } from "../models/model.js";

/** A log holds a call's messages whole. Of the schema and the native tools, which shape the reply too, it holds this. */
export function schemasHash({ format, tools }: Prompt): string | undefined {
  return typeof format === "object" || tools ? fingerprint([format, tools], 12) : undefined;
}

/** A call that was logged without a hash cannot show a change. */
export function hasSameSchemas({ schemas }: Pick<CallRecord, "schemas">, hash: string | undefined): boolean {
  return schemas === undefined || schemas === hash;
}
