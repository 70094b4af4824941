import type { RunLog } from "../../analysis/trials/run-log.js";
import { count, groupBy } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { someIds } from "../page/figures.js";
import { type Block, code, list, paragraph, strong, t, warning, when } from "../page/page.js";

interface RegradeFacts {
  before: RunLog;
  after: RunLog;
  changed: readonly { document: number; step: string; was: string; now: string }[];
  unscored: readonly { document: number; step: string; reason: string }[];
}

/** What a regrade changed, and what it could not score. */
export function regradeSummary({ before, after, changed, unscored }: RegradeFacts): Block[] {
  const newResults = count(after.trials, ([key, { result }]) => before.trials.get(key)?.result !== result);
  const lines = <Entry extends { document: number }>(entries: readonly Entry[], say: (entry: Entry) => string) =>
    [...groupBy(entries, say)].map(([change, group]) => {
      const ids = [...new Set(group.map(({ document }) => before.nameOf(document)))];
      return t`${code(change)}: ${ids.length === 1 ? "document" : "documents"} ${someIds(ids)}`;
    });
  const documents = new Set(unscored.map(({ document }) => document)).size;
  const lead = after.header.identity.audit
    ? `Read ${plural(after.verdicts.length, "verdict")} again.`
    : `${plural(changed.length, "step")} changed outcome, and ${plural(newResults, "document")} changed result.`;
  return [
    paragraph(strong(lead), "No model was called."),
    ...when(changed.length > 0, list(lines(changed, ({ step, was, now }) => `${step}, ${was} to ${now}`))),
    ...when(
      documents > 0,
      warning(
        `${plural(documents, "document")} cannot be scored, because the model would now be asked something that the log has no reply to. Resume the run on the new log to make those calls.`,
      ),
      list(lines(unscored, ({ step, reason }) => `${step}, ${reason}`)),
    ),
  ];
}
