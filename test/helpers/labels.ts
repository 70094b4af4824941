import Papa from "papaparse";
import { defineAgent, defineChain, z } from "../../src/index.js";
import { resultGrader } from "../../src/program/agent/grade/result.js";
import { PerfectAgent, stepsFor } from "../../src/program/chain/grade/perfect-agent.js";
import { sourceOf } from "./agents.js";
import { project } from "./cli.js";

/** Writes rows of labels as a data set. Each row gets a text, unless it has one. */
export function dataSet(labels, format = "csv", { write } = project()) {
  const rows = labels.map((row, index) => ({ text: `Document ${index + 1}.`, ...row }));
  const content =
    format === "jsonl"
      ? rows.map((row) => JSON.stringify(row)).join("\n")
      : Papa.unparse(rows, { delimiter: format === "tsv" ? "\t" : "," });
  return write(`labels.${format}`, content);
}

/** A data set with one column of labels, `x`. */
export const column = (cells, ...rest) =>
  dataSet(
    cells.map((x) => ({ x })),
    ...rest,
  );

export const chainAsking = (field, { truthFile, ...step } = {}) =>
  defineChain({ name: "labels", truthFile }).step({
    ...{ name: "read", input: (text) => text, instructions: "Read it.", schema: z.object({ x: field }) },
    expect: (_text, truth) => ({ x: truth.x }),
    ...step,
  });

/** Whether a step whose `x` is this field passes an answer, at the step and at the chain's end alike. */
export async function stepJudge(documents, field, step = {}, row = 1) {
  const chain = chainAsking(field, step);
  const perfect = await PerfectAgent.of(stepsFor(chain, []), sourceOf({ documents }, chain).get(row));
  const [turn] = perfect.turns;
  return async (x) => {
    const answer = turn.wellFormed({ x });
    if (answer === undefined) return false;
    const isRight = (await turn.step.compare(answer, turn.expected.reference)).length === 0;
    if (isRight !== ((await perfect.differencesAtEnd(answer)).length === 0)) throw new Error("The grades differ");
    return isRight;
  };
}

/** Whether an agent passes with an answer, or with what it printed. */
export async function agentJudge(documents, definition = {}, row = 1) {
  const agent = defineAgent({ name: "labels", command: ["agent"], expect: ({ x }) => ({ x }), ...definition });
  const grader = resultGrader(agent, {});
  const expected = await grader.expected(sourceOf({ documents }, agent).get(row));
  return async (answer) => (await grader.grade({ answer }, expected)).differences.length === 0;
}

/** The answers that a judge passes. */
export async function passing(judge, answers) {
  const verdicts = await Promise.all(answers.map(judge));
  return answers.filter((_, index) => verdicts[index]);
}
