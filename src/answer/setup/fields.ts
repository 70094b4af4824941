import { z } from "zod";

// The fields of a chain that is made from a data set's columns. A set-up holds them, so that it needs no file of code.

const yesOrNo = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" }).optional();

const field = z
  .strictObject({
    type: z.enum(["choice", "figure", "date", "flag", "text"], {
      error: "needs a type: choice, figure, date, flag or text",
    }),
    values: z.array(z.string()).min(1).optional(),
    /** Its labels stand in their texts, so the model is told to copy it. */
    copied: yesOrNo,
    /** Some rows have no value for it. */
    optional: yesOrNo,
  })
  .refine(({ type, values }) => (type === "choice") === (values !== undefined), {
    error: "has values if it is a choice, and only then",
  });

export const fieldsSchema = z.record(z.string(), field);

export type SheetField = z.output<typeof field>;
export type SheetFields = z.output<typeof fieldsSchema>;
