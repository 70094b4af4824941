import { jsonText } from "../../base/json.js";
import { present } from "../../base/lists.js";
import type { MeasuredReply } from "../../models/model.js";
import { defineMitigation, type Sample } from "../mitigation.js";
import { singleStep } from "../task.js";

const NO_REPLY: MeasuredReply = {
  text: "",
  stop: "stop",
  promptTokens: 0,
  outputTokens: 0,
  seconds: 0,
  clock: "server",
};

/** One small call for each piece of the input. Their answers are merged, and read as the step's own reply would be. */
export const split = defineMitigation({
  name: "split",
  summary: "makes one small call for each piece of the input",
  helpsWith: { wrong_value: 2.5 },
  divides: true,
  obstacle: (step) => (step.split ? undefined : "it declares no split"),
  create: () => ({
    async divide(task, answer) {
      const pieces = present(task.steps[0].split, "split");
      const maker = singleStep(pieces.step, [], "text");
      const samples: Sample[] = [];
      for (const [index, piece] of pieces.of(task.input).entries()) {
        const sample = await answer({ ...maker.taskFor(task.document, {}, piece), piece: { index, of: task } });
        const { n, reply, fault } = sample;
        if (fault) return { n, reply, fault: { ...fault, message: `Piece ${index + 1}: ${fault.message}` } };
        samples.push(sample);
      }
      const answers = samples.map((sample) => sample.answer);
      const reply = { ...NO_REPLY, text: jsonText(pieces.merge(answers, task.input)) ?? "" };
      return {
        ...task.read(reply),
        n: samples.at(-1)?.n ?? 0,
        reply,
        wasExtracted: samples.some(({ wasExtracted }) => wasExtracted),
      };
    },
  }),
});
