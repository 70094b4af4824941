/** Ways to spoil an answer, the numeric ones from small to large. */
export const CORRUPTIONS = [
  "one_cent",
  "six_cents",
  "one_dollar",
  "ten_percent",
  "shifted_date",
  "swapped_value",
  "changed_text",
  "flipped_flag",
  "dropped_item",
  "extra_item",
] as const;
export type CorruptionKind = (typeof CORRUPTIONS)[number];
