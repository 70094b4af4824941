import { count, groupBy, sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { figure } from "../page/figures.js";
import { type Block, code, paragraph, strong, table, warning, when } from "../page/page.js";

export interface AnswerRow {
  id: string;
  status: "answered" | "review" | "stopped";
  answer?: unknown;
  step?: string;
  reason?: string;
  message?: string;
  steps: Record<string, unknown>;
  cost: Record<"calls" | "promptTokens" | "outputTokens" | "seconds", number>;
}

/** How many of these rows have each step and reason, commonest first. */
function causesOf(rows: readonly AnswerRow[]): { step: string; reason: string; count: number }[] {
  return [...groupBy(rows, ({ step, reason }) => `${step}/${reason}`).values()]
    .map((group) => ({ step: group[0]?.step ?? "", reason: group[0]?.reason ?? "", count: group.length }))
    .sort((a, b) => b.count - a.count);
}

/** What `apply --json` prints. It counts the whole file, also the rows of documents that are not among `ids` any more. */
export function applySummary(rows: readonly AnswerRow[], ids: ReadonlySet<string>, lost: number) {
  const withStatus = (wanted: AnswerRow["status"]): AnswerRow[] => rows.filter(({ status }) => status === wanted);
  const total = (part: keyof AnswerRow["cost"]): number => sum(rows, ({ cost }) => cost[part]);
  const earlier = count(rows, ({ id }) => !ids.has(id));
  return {
    documents: {
      planned: ids.size + earlier,
      answered: withStatus("answered").length,
      review: withStatus("review").length,
      stopped: withStatus("stopped").length,
      infra: lost,
      missing: ids.size + earlier - rows.length - lost,
      earlier,
    },
    stops: causesOf(withStatus("stopped")),
    reviews: causesOf(withStatus("review")),
    cost: {
      calls: total("calls"),
      promptTokens: total("promptTokens"),
      outputTokens: total("outputTokens"),
      seconds: total("seconds"),
    },
  };
}

const SIZE_FIXES: Record<string, string> = { context_full: "context", cut_off: "max-tokens" };

export function applyPage({ documents, stops, reviews, cost }: ReturnType<typeof applySummary>): Block[] {
  const { planned, answered, review, stopped, infra, missing, earlier } = documents;
  const sizes = [...new Set(stops.flatMap(({ reason }) => SIZE_FIXES[reason] ?? []))];
  const toReview = review > 0 ? `${figure(review)} to review, ` : "";
  const causes = [
    ...reviews.map((cause) => ({ ...cause, status: "review" })),
    ...stops.map((cause) => ({ ...cause, status: "stopped" })),
  ];
  return [
    paragraph(
      strong(
        `${figure(answered)} of ${plural(planned, "document")} answered, ${toReview}and ${figure(stopped)} stopped.`,
      ),
      earlier > 0 && `That counts the file's ${plural(earlier, "row")} for documents that were not given this time.`,
      "An answer can still be wrong: only a measured run says how often.",
    ),
    ...when(
      infra + missing > 0,
      warning(`Incomplete: ${figure(infra)} lost to infrastructure errors, ${figure(missing)} not finished.`),
    ),
    ...when(
      causes.length > 0,
      table(
        ["Status", "At", "Reason", ">Documents"],
        causes.map((cause) => [
          cause.status,
          cause.step ? code(cause.step) : "the document",
          code(cause.reason),
          figure(cause.count),
        ]),
      ),
    ),
    paragraph(
      `${plural(cost.calls, "call")}, ${plural(cost.promptTokens + cost.outputTokens, "token")}, ${figure(cost.seconds, 1)} s.`,
      sizes.length > 0 &&
        `If these documents are longer than those that the set-up was sized by, raise its ${sizes.join(" and ")}.`,
    ),
  ];
}
