import type { z } from "zod";
import { pathText, valueAt } from "../../base/json.js";
import { clip, listed } from "../../base/words.js";
import type { Problem } from "../../step/step.js";

const MOST_NAMED = 3;
const TYPES: Record<string, string> = {
  number: "a number, without quotes or symbols",
  int: "a whole number",
  boolean: "true or false, without quotes",
  string: "text in double quotes",
  array: "a list",
  object: "an object",
};

/** Names the field, what was wrong with it and what is allowed, since a model cannot correct itself from less. */
export function describeIssues(issues: readonly z.core.$ZodIssue[], value: unknown): Problem {
  const problems = issues.map((issue) => describe(issue, valueAt(value, issue.path)));
  const reasons = [...new Set(problems.map(({ reason }) => reason))];
  const messages = problems.slice(0, MOST_NAMED).map(({ message }) => message);
  return { reason: reasons[0] ?? "off_schema", ...(reasons.length > 1 && { reasons }), message: messages.join(" ") };
}

function describe(issue: z.core.$ZodIssue, given: unknown): Problem {
  const field = issue.path.length > 0 ? `"${clip(pathText(issue.path), 60)}"` : "The answer";
  if (given === undefined) return { reason: "missing_field", message: `${field} is missing.` };
  const mustBe = (reason: string, allowed: string): Problem => ({
    reason,
    message: `${field} is ${clip(JSON.stringify(given), 40)}, but must be ${allowed}.`,
  });
  if (issue.code === "invalid_type") return mustBe("wrong_type", TYPES[issue.expected] ?? issue.expected);
  if (issue.code === "invalid_value") {
    const allowed = issue.values.map((value) => JSON.stringify(value));
    return mustBe("unknown_value", listed(allowed, "or"));
  }
  if (issue.code === "invalid_format" && issue.format === "date") {
    return mustBe("bad_date", "a calendar date as YYYY-MM-DD");
  }
  if (issue.code === "unrecognized_keys") {
    const keys = clip(listed(issue.keys.map((key) => JSON.stringify(key))), 80);
    return { reason: "unknown_key", message: `${field} may not have ${keys}. Use only the keys in the form.` };
  }
  if (issue.code === "too_small" && Array.isArray(given) && given.length === 0) {
    return { reason: "empty_list", message: `${field} is empty, but must have entries.` };
  }
  return { reason: "off_schema", message: `${field}: ${clip(issue.message, 120)}.` };
}
