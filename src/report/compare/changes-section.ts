import type { Change } from "../../analysis/compare/changes.js";
import { type Block, code, joined, list, paragraph, strong, type Text, t } from "../page/page.js";

const shown = ({ setting }: Change, value: string): Text => (setting === "prompt" ? `“${value}”` : code(value));

export function changeText(change: Change): Text {
  const { setting, steps, baseline, candidate } = change;
  const where = steps ? t` at ${joined(steps.map(code), ", ")}` : "";
  return t`${setting}${where}: ${shown(change, baseline)} → ${shown(change, candidate)}`;
}

/** What a verdict is about. `whose` names the candidate where there are several. */
export function changesBlocks(changes: readonly Change[], whose?: string): Block[] {
  const lead = strong(`What differs${whose ? ` in ${whose}` : ""}:`);
  const [only] = changes;
  if (!only)
    return [paragraph(lead, "no setting that the logs record. Any change is chance, the server's, or in code.")];
  return changes.length === 1
    ? [paragraph(lead, t`${changeText(only)}.`)]
    : [paragraph(lead), list(changes.map(changeText))];
}
