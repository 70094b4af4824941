import { isRecord, jsonText } from "../base/json.js";
import { count, groupBy, sum } from "../base/lists.js";
import { plural } from "../base/words.js";
import { toCsv } from "./csv.js";
import { figure } from "./figures.js";
import { type Block, code, paragraph, strong, table, warning, when } from "./page.js";

interface Line {
  id: string;
  status: "answered" | "stopped";
  answer?: unknown;
  step?: string;
  reason?: string;
  message?: string;
  steps: Record<string, unknown>;
  cost: Record<"calls" | "promptTokens" | "outputTokens" | "seconds", number>;
}

/** What `apply --json` prints. */
export function applySummary(lines: readonly Line[], documents: number, lost: number) {
  const stopped = lines.filter(({ status }) => status === "stopped");
  const total = (part: keyof Line["cost"]): number => sum(lines, ({ cost }) => cost[part]);
  const groups = [...groupBy(stopped, ({ step, reason }) => `${step}/${reason}`).values()].sort(
    (a, b) => b.length - a.length,
  );
  return {
    documents: {
      planned: documents,
      answered: count(lines, ({ status }) => status === "answered"),
      stopped: stopped.length,
      infra: lost,
      missing: documents - lines.length - lost,
    },
    stops: groups.map((group) => ({ step: group[0]?.step ?? "", reason: group[0]?.reason ?? "", count: group.length })),
    cost: {
      calls: total("calls"),
      promptTokens: total("promptTokens"),
      outputTokens: total("outputTokens"),
      seconds: total("seconds"),
    },
  };
}

const SIZE_FIXES: Record<string, string> = { context_full: "context", cut_off: "max-tokens" };

export function applyPage({ documents, stops, cost }: ReturnType<typeof applySummary>): Block[] {
  const { planned, answered, stopped, infra, missing } = documents;
  const sizes = [...new Set(stops.flatMap(({ reason }) => SIZE_FIXES[reason] ?? []))];
  return [
    paragraph(
      strong(`${figure(answered)} of ${plural(planned, "document")} answered, and ${figure(stopped)} stopped.`),
      "An answer can still be wrong: only a measured run says how often.",
    ),
    ...when(
      infra + missing > 0,
      warning(`Incomplete: ${figure(infra)} lost to infrastructure errors, ${figure(missing)} not finished.`),
    ),
    ...when(
      stops.length > 0,
      table(
        ["Stopped at", "Reason", ">Documents"],
        stops.map((stop) => [code(stop.step), code(stop.reason), figure(stop.count)]),
      ),
    ),
    paragraph(
      `${plural(cost.calls, "call")}, ${plural(cost.promptTokens + cost.outputTokens, "token")}, ${figure(cost.seconds, 1)} s.`,
      sizes.length > 0 &&
        `If these documents are longer than those that the set-up was sized by, raise its ${sizes.join(" and ")}.`,
    ),
  ];
}

/** One row a document. Each field of the answer gets a column, and each step one of JSON. */
export function answersCsv(lines: readonly Line[]): string {
  const prefixed = (prefix: string, fields: unknown): [string, unknown][] =>
    Object.entries(isRecord(fields) ? fields : {}).map(([key, value]) => [
      `${prefix}.${key}`,
      value instanceof Object ? jsonText(value) : value,
    ]);
  const rows = lines.map(({ id, status, answer, step, reason, message, steps, cost }) => ({
    ...{ id, status, step, reason, message },
    ...Object.fromEntries([...prefixed("answer", answer), ...prefixed("steps", steps)]),
    ...{ calls: cost.calls, prompt_tokens: cost.promptTokens, output_tokens: cost.outputTokens, seconds: cost.seconds },
  }));
  const keys = [...new Set(rows.flatMap(Object.keys))];
  const under = (prefix: string): string[] => keys.filter((key) => key.startsWith(prefix));
  return toCsv(
    [
      "id",
      "status",
      ...under("answer."),
      "step",
      "reason",
      "message",
      ...under("steps."),
      "calls",
      "prompt_tokens",
      "output_tokens",
      "seconds",
    ],
    rows,
  );
}
