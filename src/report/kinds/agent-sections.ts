// What a run's report says only of an agent.
import type { Summary } from "../../analysis/summary/summary.js";
import { clip, plural } from "../../base/words.js";
import { figure } from "../page/figures.js";
import { type Block, code, counted, heading, paragraph, t, table, when } from "../page/page.js";

export function openings({ agent }: Summary): Block[] {
  const rows = agent?.openings.map(({ text, calls }) => [code(`match: ${JSON.stringify(text)}`), figure(calls)]) ?? [];
  return when(
    rows.length > 0,
    paragraph(
      t`The calls under ${code("other")} match no step. To give them one, paste how they start into ${code("steps")}:`,
    ),
    table(["Opening", ">Calls"], rows),
  );
}

/** The commonest reason for which the agent gave no answer, in its own words. */
export function stopWords({ agent }: Summary): Block[] {
  const [stop] = agent?.stops ?? [];
  return stop
    ? [paragraph(`On ${plural(stop.count, "document")} the agent gave no answer, as in: ${clip(stop.example, 300)}`)]
    : [];
}

export function replaysWords({ agent }: Summary): string | false {
  const { count = 0, cost } = agent?.replays ?? {};
  return (
    count > 0 &&
    `Blame took ${plural(count, "replay")} of the agent and ${plural(cost?.calls ?? 0, "more call")}, which the cost leaves out.`
  );
}

export function agentCalls(summary: Summary): Block[] {
  const { agent, steps } = summary;
  if (!agent) return [];
  const rows = steps.map(({ name, byCall }) => [
    code(name),
    ...(["success", "format_error", "tool_error", "wrong_value", "unlabelled"] as const).map((outcome) =>
      counted(byCall[outcome], { event: `call.${outcome}`, at: name }),
    ),
  ]);
  return [
    heading(2, "Outcomes by call"),
    table(["Step", ">Right", ">Format", ">Tool", ">Wrong", ">Unlabelled"], rows),
    ...openings(summary),
    ...when(
      agent.stops.length > 0,
      heading(2, "Where the agent gave no answer"),
      table(
        ["Reason", ">Documents", "Example"],
        agent.stops.map(({ reason, count, example }) => [code(reason), counted(count, { stop: reason }), example]),
      ),
    ),
  ];
}
