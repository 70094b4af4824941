import { z } from "zod";
import { FORMAT, recordSchema } from "../dist/log/records.js";

/** The JSON Schema of one line of a log, from the zod schemas that read it. */
export function logJsonSchema() {
  return { title: `A record of a chaingrade log, format ${FORMAT}`, ...z.toJSONSchema(recordSchema, { io: "input" }) };
}
