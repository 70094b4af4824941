import { sum } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { figure, thinkText } from "../page/figures.js";
import { type Page, paragraph, table } from "../page/page.js";

interface PreviewRow {
  model: string;
  mitigation: string;
  lessons: string | null;
  setup?: string;
  param?: string[];
  temperature?: number;
  think?: boolean | string;
  hard: boolean;
  docs: number;
  mostCalls: number;
}

/** What `study --dry-run` prints. */
export function previewPage(cells: readonly PreviewRow[]): Page {
  const withNotes = (text: string, ...all: (string | false | null | undefined)[]): string => {
    const notes = all.filter(Boolean);
    return notes.length > 0 ? `${text} (${notes.join(", ")})` : text;
  };
  const rows = cells.map(
    ({ model, mitigation, lessons, setup, param = [], temperature, think, hard, docs, mostCalls }) => [
      withNotes(model, thinkText(think), temperature !== undefined && `temperature ${temperature}`),
      withNotes(setup ?? mitigation, lessons, ...param),
      hard ? "hard" : "clean",
      figure(docs),
      figure(mostCalls),
    ],
  );
  const total = sum(cells, ({ mostCalls }) => mostCalls);
  return [
    table(["Model", "Mitigation", "Documents", ">Docs", ">Most calls"], rows),
    paragraph(
      `${plural(cells.length, "cell")}, at most ${plural(total, "call")}. Shared calls and early successes make it fewer. Nothing was run.`,
    ),
  ];
}
