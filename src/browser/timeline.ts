// An agent's try as it went: its calls in order, and the replays that proved the blame.
import { listed } from "../base/words.js";
import type { Timeline } from "../report/html/explorer-data.js";
import { type Html, html } from "../report/html/markup.js";
import { figure } from "../report/page/figures.js";
import type { View } from "../report/page/view.js";
import { cellLink } from "./address.js";
import { detailHtml } from "./detail-blocks.js";
import { OUTCOME_MARKS } from "./marks.js";
import type { Side } from "./runs.js";

/** In place of a call's number in the address, this leads to the list of calls. */
export const ALL_CALLS = "all";

export function timelineHtml({ calls, replays }: Timeline, side: Side, step: string, view: View): Html {
  const { run } = side;
  const longest = Math.max(...calls.map(({ seconds }) => seconds));
  const entries = calls.map(
    (call, index) =>
      html`<li${call.step === step && html` class="current"`}><span class="cell ${call.outcome}">${OUTCOME_MARKS[call.outcome].mark}</span><span><a href="${cellLink(view, side, call.step, String(index + 1))}">${index + 1}. ${call.step}</a> ${call.words}</span><progress max="${longest || 1}" value="${call.seconds}" aria-hidden="true"></progress><span>${figure(call.seconds, 1)} s</span></li>`,
  );
  const labelled = run.steps.filter((name) => calls.some((call) => call.step === name && call.isLabelled));
  const again = replays.map(({ keeps, ending, isProof }) => {
    const kept = labelled.filter((name) => run.steps.indexOf(name) <= run.steps.indexOf(keeps ?? ""));
    const how =
      kept.length === 0
        ? "With right replies at every labelled step"
        : `With the model's own replies at ${listed(kept)}${kept.length < labelled.length ? ", and right ones after" : ""}`;
    return html`<li${isProof && html` class="current"`}>${how}, it ${ending.replace(/\.$/, "")}.${isProof && html` <strong>This proves that ${keeps ?? ""} lost the document.</strong>`}</li>`;
  });
  return html`<h3>The calls, in order</h3>${calls.length > 0 ? html`<ol class="timeline">${entries}</ol>` : html`<p>The agent made no call.</p>`}${
    again.length > 0 && html`<h3>The replays</h3><ol class="replays">${again}</ol>`
  }`;
}

/**
 * Every call in full, in order. The open step's calls are marked as current. The first of them that has the step's
 * outcome stands for it: the cell opens there, so that is where `consequence` says what the step did to the document.
 */
export function callsHtml({ calls }: Timeline, side: Side, step: string, view: View, consequence: Html): Html {
  const cell = side.row.cells[side.run.steps.indexOf(step)];
  const worst = calls.find((call) => call.step === step && call.outcome === cell?.outcome);
  const linkToCall = (index: number, words: string): Html | undefined => {
    const call = calls[index];
    return call && html`<a href="${cellLink(view, side, call.step, String(index + 1))}">${words}</a>`;
  };
  const sections = calls.map((call, index) => {
    const links = [
      html`<a href="${cellLink(view, side, step, ALL_CALLS)}">All calls</a>`,
      linkToCall(index - 1, "Previous call"),
      linkToCall(index + 1, "Next call"),
    ];
    const classes = html`call${call.step === step && " current"}${call === worst && " worst"}`;
    return html`<section class="${classes}" tabindex="-1"><h3>${call.title}</h3><nav aria-label="From call ${index + 1}">${links}</nav>${
      call === worst && consequence
    }${call.details.map((detail) => detailHtml(detail, view))}</section>`;
  });
  return html`${sections}`;
}
