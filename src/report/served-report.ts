import type { ServedSummary } from "../analysis/served-summary.js";
import { sum } from "../base/lists.js";
import { plural } from "../base/words.js";
import { figure, percent, SIMULATED } from "./page/figures.js";
import type { Block, Page } from "./page/page.js";
import { code, heading, paragraph, table, warning } from "./page/page.js";

type Served = ServedSummary["setups"][number];

const share = (part: number, calls: number): string => percent(calls > 0 ? part / calls : null);

function setupSection({ name, simulated, from, to, steps }: Served): Block[] {
  const used = steps.filter((step) => step.calls + (step.measured?.calls ?? 0) > 0);
  const isMeasured = steps.some(({ measured }) => measured);
  const rows = used.flatMap(({ name: step, measured, ...served }) =>
    [served, ...(isMeasured ? [measured ?? { calls: 0, repaired: 0, errors: 0, seconds: 0 }] : [])].map(
      ({ calls, repaired, errors, seconds }, index) => [
        index === 0 ? code(step) : "  when measured",
        figure(calls),
        share(repaired, calls),
        share(errors, calls),
        figure(calls > 0 ? seconds / calls : null, 2),
      ],
    ),
  );
  const total = (key: "infra_error" | "refused" | "hung_up" | "calls"): number => sum(steps, (step) => step[key]);
  const unanswered = total("infra_error") + total("refused") + total("hung_up");
  const strays = name !== null && steps.length > 1 ? (steps.find((step) => step.name === "other")?.calls ?? 0) : 0;
  return [
    heading(2, name === null ? "With no set-up" : `Under ${name}`),
    warning(simulated && SIMULATED),
    paragraph(`${plural(total("calls"), "call")} of the agent got a reply, from ${from} to ${to}.`),
    table(["Step", ">Calls", ">Mended", ">With a visible error", ">Model seconds a call"], rows),
    paragraph(
      strays > 0 &&
        `${plural(strays, "call")} fitted no step of the set-up, and got its top-level settings. If that is more than was measured, the agent's prompts or tools have changed.`,
      unanswered > 0 &&
        `${plural(unanswered, "request")} got no reply: ${figure(total("infra_error"))} for a fault of the server, ${figure(total("refused"))} refused, and ${figure(total("hung_up"))} whose client hung up.`,
    ),
  ];
}

export function servedReport({ setups, unreadableLines }: ServedSummary): Page {
  return [
    heading(1, "chaingrade: a served agent"),
    ...setups.flatMap(setupSection),
    paragraph(
      "These figures need no label. They show drift from what was measured, but cannot show a wrong answer that is well formed.",
    ),
    warning(
      unreadableLines > 0 && `${plural(unreadableLines, "line")} of the log could not be read, and are left out.`,
    ),
  ];
}
