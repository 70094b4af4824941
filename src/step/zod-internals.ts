import type { z } from "zod";

export type Schema = z.core.$ZodType;

/** A schema's definition, typed so that a test of its `type` narrows it. */
export const defOf = (schema: Schema): z.core.$ZodTypes["_zod"]["def"] => (schema as z.core.$ZodTypes)._zod.def;
