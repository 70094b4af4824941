// A chain is loaded without a type check, so what its checks return is parsed before anything rests on it.
import { z } from "zod";
import { asJson, jsonText } from "../base/json.js";
import { clip } from "../base/words.js";
import type { FullDifference } from "./difference.js";
import type { Problem } from "./step.js";
import { ChainError } from "./user-code.js";

function resultOf<Result>(schema: z.ZodType<Result>, wanted: string): (where: string, returned: unknown) => Result {
  return (where, returned) => {
    const { success, data } = schema.safeParse(returned);
    if (success) return data;
    throw new ChainError(`${where} returned ${clip(jsonText(returned) ?? "nothing", 60)}. It must return ${wanted}.`);
  };
}

const A_MESSAGE = "a message if something is wrong, and nothing if all is well";
/** As `condition && "message"` gives when all is well. */
const nothing = z.literal([undefined, null, false, 0, ""]).transform(() => undefined);

export const problemFrom = resultOf<Problem | undefined>(
  z.union([
    nothing,
    z.string().transform((message) => ({ reason: "invalid", message })),
    z.object({ reason: z.string().default("invalid"), message: z.string() }),
  ]),
  A_MESSAGE,
);

export const refusalFrom = resultOf(z.union([nothing, z.string()]), A_MESSAGE);

export const fieldsFrom = resultOf(z.array(z.string()), "a list of field names");

const logged = z
  .unknown()
  .optional()
  .transform((value) => asJson(value ?? null));

export const differencesFrom = resultOf<FullDifference[]>(
  z.array(
    z.object({
      field: z.string().default(""),
      expected: logged,
      given: logged,
      reason: z.string().default("wrong_field"),
      size: z.number().transform(Math.abs).nullable().catch(null),
      unit: z.enum(["money", "days"]).optional(),
    }),
  ),
  'a list of differences, each { field, expected, given }, which is empty if the answer is right. A unit is "money" or "days"',
);

export const piecesFrom = resultOf(z.array(z.unknown()), "a list");

export const candidatesFrom = resultOf(
  z.record(z.string(), z.array(z.union([z.string(), z.number()]))),
  "a list of texts or numbers for each key, such as { total: numbersIn(text) }",
);
