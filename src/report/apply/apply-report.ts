import { commonestFirst, tally } from "../../analysis/summary/tally.js";
import type { Cost } from "../../analysis/trials/usage.js";
import { count, sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { costText, figure } from "../page/figures.js";
import type { Text } from "../page/page.js";
import { type Block, code, paragraph, strong, table, warning } from "../page/page.js";

interface AnswerRow {
  id: string;
  status: "answered" | "review" | "stopped";
  answer?: unknown;
  step?: string;
  reason?: string;
  message?: string;
  steps: Record<string, unknown>;
  cost: Cost;
}

/** How many of these rows have each step and reason, commonest first. */
function causesOf(rows: readonly AnswerRow[]): { step: string; reason: string; count: number }[] {
  const causes = rows.map(({ step = "", reason = "" }) => ({ step, reason }));
  return tally(causes, ({ step, reason }) => `${step}/${reason}`).sort(commonestFirst);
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

/** The setting to raise, for each reason that a longer document can cause. */
const SIZE_FIXES: Record<string, string> = { context_full: "context", cut_off: "max-tokens" };

export function applyPage({ documents, stops, reviews, cost }: ReturnType<typeof applySummary>): Block[] {
  const { planned, answered, review, stopped, infra, missing, earlier } = documents;
  const sizes = [...new Set(stops.flatMap(({ reason }) => SIZE_FIXES[reason] ?? []))];
  const toReview = review > 0 ? `${figure(review)} to review, ` : "";
  const rowsOf = (status: string, causes: typeof stops): Text[][] =>
    causes.map(({ step, reason, count }) => [status, step ? code(step) : "the document", code(reason), figure(count)]);
  const rows = [...rowsOf("review", reviews), ...rowsOf("stopped", stops)];
  return [
    paragraph(
      strong(
        `${figure(answered)} of ${plural(planned, "document")} answered, ${toReview}and ${figure(stopped)} stopped.`,
      ),
      earlier > 0 && `That counts the file's ${plural(earlier, "row")} for documents that were not given this time.`,
      "An answer can still be wrong: only a measured run says how often.",
    ),
    warning(
      infra + missing > 0 &&
        `Incomplete: ${figure(infra)} lost to infrastructure errors, ${figure(missing)} not finished.`,
    ),
    table(["Status", "At", "Reason", ">Documents"], rows),
    paragraph(
      `${costText(cost)}.`,
      sizes.length > 0 &&
        `If these documents are longer than those that the set-up was sized by, raise its ${sizes.join(" and ")}.`,
    ),
  ];
}
