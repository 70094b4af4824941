import { describe, expect, test } from "vitest";
import { oneTo } from "../../../src/base/lists.js";
import { defineChain, mock, z } from "../../../src/index.js";
import { graded, play, STEPS, scripted, sourceOf } from "../../helpers/agents.js";
import { fewer } from "../../helpers/quick.js";

describe("example", () => {
  test("is one earlier turn, the same for every document, from a document that no run grades", async () => {
    const model = scripted({
      extract_dates: ({ request }) => (request.messages.length === 2 ? "What form?" : undefined),
    });
    const { summary } = await graded(model, { mitigation: "example", docs: 3 });
    expect(summary.endToEnd.passed).toBe(3);
    for (const step of STEPS) {
      const prompts = model.requests.filter(({ tag }) => tag.step === step).map(({ messages }) => messages);
      expect(prompts[0].map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
      expect(new Set(prompts.map((messages) => JSON.stringify(messages.slice(0, 3)))).size).toBe(1);
    }
    expect(oneTo(fewer(200)).map((id) => sourceOf({ seed: 0 }).get(id).text)).not.toContain(
      model.requests[0].messages[1].content,
    );
  });

  test("makes a model that copies it fail silently", async () => {
    const { summary } = await play(
      { extract_dates: ({ request }) => request.messages[2].content },
      { mitigation: "example:extract_dates" },
    );
    expect(summary.endToEnd.silent).toBe(1);
  });

  test("sets a listed chain's last case aside", async () => {
    const cases = ["1", "2", "3"].map((text) => ({ text, truth: null }));
    const chain = defineChain({ name: "list", cases }).step({
      name: "say",
      input: Number,
      instructions: "Say it.",
      schema: z.object({ n: z.number() }),
      compute: (n) => ({ n }),
    });
    const { summary, records } = await graded(mock(), { chain, docs: undefined, mitigation: "example" });
    expect(summary.documents.planned).toBe(2);
    expect(
      records
        .find(({ type }) => type === "call")
        .messages.map(({ content }) => content)
        .slice(1),
    ).toEqual(["3", '{"n":3}', "1"]);
  });
});
