// How each step's option was chosen: the reason, the race and its table, together.

import type { Summary } from "../../analysis/summary/summary.js";
import { were } from "../../analysis/wording.js";
import { count } from "../../base/lists.js";
import { plural } from "../../base/words.js";
import { type Lane, raceChart } from "../charts/race-chart.js";
import { kindOf } from "../kinds/index.js";
import { figure } from "../page/figures.js";
import { type Block, code, heading, paragraph, plain, strong, type Text, t, table, when } from "../page/page.js";
import { meaningsOf } from "../run/mitigation-sections.js";

/** One option for a step, and how it did on the documents that it was tried on. */
interface RacedOption {
  keys: {
    model?: string;
    mitigation?: string;
    examples?: number;
    neighbours?: number;
    instructions?: string;
    think?: boolean | string;
  };
  tried: number;
  losses: number;
  endings: Lane["endings"];
  calls: number;
  tokens: number;
  seconds: number;
  /** Its examples include documents that it got wrong. */
  isMended?: boolean;
}

export interface Race {
  /** Null for the race in which each option is given to every step. */
  name: string | null;
  documents: number;
  entrants: readonly RacedOption[];
  winner: RacedOption;
}

export const modelsIn = (entrants: readonly RacedOption[]): string[] => [
  ...new Set(entrants.flatMap(({ keys }) => keys.model ?? [])),
];

export const mitigationsOf = ({ keys }: RacedOption): string[] => keys.mitigation?.split(",") ?? [];

export const wasTried = ({ tried }: RacedOption): boolean => tried > 0;

/** It names the option's model only if the search had several. */
export function optionText({ keys, isMended }: RacedOption, races: readonly Race[]): Text {
  const { model, mitigation = "none", examples, neighbours, instructions, think } = keys;
  const notes = [
    modelsIn(races.flatMap(({ entrants }) => entrants)).length > 1 && model,
    examples && `${plural(examples, "example")}${isMended ? ", with its own mistakes" : ""}`,
    neighbours && `the ${neighbours} nearest`,
    instructions !== undefined && "other instructions",
    think && races.some(({ entrants }) => entrants.some((other) => other.keys.think === false)) && "thinking",
  ].filter(Boolean);
  return t`${code(mitigation)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

export function racesSection(races: readonly Race[], countSlips: boolean, run: Summary["run"]): Block[] {
  const { simulated } = run;
  const subtitle = "The next document always goes to the leader, which starts on those that beat the others.";
  return [
    heading(2, "Each step's race"),
    paragraph(
      kindOf(run).howRaced(countSlips),
      "The seconds that were measured play no part, so another option can be quicker than the winner.",
      "An option is dropped once it cannot win, so its figures may come from a few hard documents.",
      "The winner was chosen on these documents, so its losses here read low. Go by the confirmed rate.",
    ),
    ...races.flatMap((race, index) => {
      const lanes = race.entrants.filter(wasTried).map((entrant) => ({
        option: `${entrant === race.winner ? "Wins: " : ""}${plain(optionText(entrant, races))}`,
        endings: entrant.endings,
      }));
      return [
        heading(3, race.name === null ? "The same option at every step" : t`At ${code(race.name)}`),
        whyItWon(race, races, countSlips),
        ...when(races.length > 1, meaningsOf(mitigationsOf(race.winner))),
        ...when(
          lanes.length > 1,
          raceChart(
            `race-${index + 1}`,
            { title: `The race at ${race.name ?? "every step"}`, subtitle, simulated },
            lanes,
            race.documents,
          ),
          raceTable(race, races, countSlips),
        ),
      ];
    }),
  ];
}

function whyItWon({ entrants, winner, documents }: Race, races: readonly Race[], countSlips: boolean): Block {
  const dropped = count(entrants, wasTried) - 1;
  const untried = entrants.length - 1 - dropped;
  const slips = countSlips ? `, with ${plural(slipsOf(winner), "slip")}` : "";

  return paragraph(
    t`${optionText(winner, races)} wins: it lost ${figure(winner.losses)} of ${plural(documents, "document")}${slips}.`,
    dropped > 0 && `${plural(dropped, "other option")} ${were(dropped)} dropped on doing no better.`,
    untried > 0 &&
      `${plural(untried, "option")} could at best have tied at no less cost, and ${were(untried)} not tried.`,
  );
}

const slipsOf = ({ endings }: RacedOption): number => count(endings.values(), (ending) => ending === "slipped");

function raceTable({ entrants, winner }: Race, races: readonly Race[], countSlips: boolean): Block {
  const rows = entrants
    .filter(wasTried)
    .map((entrant) => [
      t`${optionText(entrant, races)}${entrant === winner ? t` ${strong("wins")}` : ""}`,
      `${figure(entrant.losses)}/${figure(entrant.tried)}`,
      ...(countSlips ? [figure(slipsOf(entrant))] : []),
      figure(entrant.calls / entrant.tried, 1),
      figure(entrant.tokens / entrant.tried),
      figure(entrant.seconds / entrant.tried, 1),
    ]);
  return table(
    ["Option", ">Lost", ...(countSlips ? [">Slips"] : []), ">Calls a document", ">Tokens", ">Seconds"],
    rows,
  );
}
