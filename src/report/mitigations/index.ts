import type { Summary } from "../../analysis/summary/summary.js";
import type { MitigationName } from "../../answer/mitigations/index.js";
import { figure } from "../page/figures.js";
import { type Block, code, counted, heading, paragraph, t, table, when } from "../page/page.js";
import { ground } from "./ground.js";
import { guard } from "./guard.js";
import { lessons } from "./lessons.js";
import { meaningsOf } from "./meanings.js";
import type { MitigationReport, Run } from "./report.js";
import { safeguards } from "./safeguards.js";
import { verify } from "./verify.js";
import { vote } from "./vote.js";

const BY_COMPARISON: MitigationReport = { needsBaseline: true };

/** What a run's report says of each mitigation, in the order in which it says it. */
const REPORTS: Record<MitigationName, MitigationReport> = {
  guard,
  vote,
  verify,
  lessons,
  retry: {},
  example: BY_COMPARISON,
  constrain: BY_COMPARISON,
  json: BY_COMPARISON,
  code: BY_COMPARISON,
  fuse: BY_COMPARISON,
  ground,
  split: {
    ...BY_COMPARISON,
    tableNote: () => "Under split, the retries and votes of single pieces count in the cost, but not in this table.",
  },
  calculate: BY_COMPARISON,
  reason: BY_COMPARISON,
};

export function mitigationSections(run: Run): Block[] {
  const { summary, log } = run;
  const used = Object.entries(REPORTS).filter(([name]) => name in log.header.mitigations);
  const unseen = Object.keys(log.header.mitigations).filter((name) =>
    used.some(([own, report]) => own === name && report.needsBaseline),
  );
  return [
    ...when(
      summary.effects.length + unseen.length > 0,
      heading(2, "What the mitigations did"),
      ...meaningsOf(Object.keys(log.header.mitigations)),
      ...effectsTable(
        summary,
        used.flatMap(([, report]) => report.tableNote?.(run) || []),
      ),
      ...used.flatMap(([, report]) => report.notes?.(run) ?? []),
      ...when(
        unseen.length > 0,
        paragraph(
          t`To see what ${unseen.join(", ")} fixed, broke and cost, pair this run with one without: ${code("chaingrade compare BASELINE LOG")}.`,
        ),
      ),
    ),
    ...used.flatMap(([, report]) => report.section?.(run) ?? []),
    ...safeguards(summary),
  ];
}

function effectsTable({ effects }: Summary, notes: string[]): Block[] {
  const rows = effects.map(({ mitigation, fired, fixed, broke, hid, cost }) => [
    code(mitigation),
    ...Object.entries({ fired, fixed, broke, hid }).map(([what, n]) => counted(n, { event: `${mitigation}.${what}` })),
    ...[cost.calls, cost.promptTokens + cost.outputTokens].map((n) => figure(n)),
    figure(cost.seconds, 1),
  ]);
  return when(
    rows.length > 0,
    table(["Mitigation", ">Acted", ">Fixed", ">Broke", ">Made silent", ">Added calls", ">Tokens", ">Seconds"], rows),
    paragraph(
      "Each answer is held against the one that it replaced. Broke: a right answer became a failure, or was stopped.",
      "Made silent: an error that code could see became a wrong value.",
      ...notes,
    ),
  );
}
