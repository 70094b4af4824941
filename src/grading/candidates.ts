import { leavesOf, pathText } from "../base/json.js";
import { textKey } from "../chain/text-key.js";
import type { Question } from "./corruptions.js";

/** The fields whose right value is not among the step's candidates, so that `ground` rules it out. */
export function beyondCandidates({ step, input, expected }: Question): string[] {
  const candidates = step.candidates?.(input) ?? {};
  return leavesOf(expected.written).flatMap(({ path, value }) => {
    const key = path.findLast((part) => typeof part === "string") ?? "";
    const own = (Object.hasOwn(candidates, key) && candidates[key]?.filter((one) => typeof one === typeof value)) || [];
    return own.length === 0 || own.some((one) => textKey(String(one)) === textKey(String(value))) ? [] : pathText(path);
  });
}
