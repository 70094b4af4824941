import { describe, expect, test } from "vitest";
import { oneTo } from "../../src/base/lists.js";
import { run, summarize } from "../../src/index.js";
import { graded, STEPS, scripted } from "../helpers/agents.js";
import { echoChain } from "../helpers/given-results.js";
import { fewer } from "../helpers/quick.js";

describe("waves", () => {
  test("take one step across eight documents, with the verifier's calls together", async () => {
    const model = scripted({
      extract_dates: ({ request, n }) => (request.tag.document === 2 && n === 1 ? "oops" : undefined),
    });
    await graded(model, { docs: 10, mitigation: "verify:extract_dates" });
    const order = model.requests.map(({ tag }) => `${tag.role[0]}${STEPS.indexOf(tag.step) + 1}/${tag.document}`);
    const across = (what, ids) => ids.map((id) => `${what}/${id}`);
    const rest = (ids) => oneTo(7).flatMap((step) => across(`w${step + 1}`, ids));
    expect(order).toEqual([
      ...[...across("w1", oneTo(8)), ...across("v1", [1, 3, 4, 5, 6, 7, 8]), "w1/2", ...rest(oneTo(8))],
      ...[...across("w1", [9, 10]), ...across("v1", [9, 10]), ...rest([9, 10])],
    ]);
  });

  test("grow to keep every slot of a large server busy", async () => {
    let [open, most] = [0, 0];
    const chat = async ({ tag }) => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 1));
      open--;
      return { text: JSON.stringify({ id: tag.document }) };
    };
    await run({ model: { name: "fleet", chat }, chain: echoChain, docs: 200, concurrency: 40 });
    expect(most).toBe(40);
  });

  test("give the same results at any concurrency, in any order of arrival", async () => {
    const resultAt = async (concurrency) => {
      const model = scripted({
        sum_categories: ({ request, right }) => ({ ...right, grand_total: right.grand_total + (request.seed % 2) }),
      });
      const chat = (request) =>
        new Promise((resolve) => setTimeout(resolve, request.seed % 3)).then(() => model.chat(request));
      return summarize(
        await run({
          model: { name: "jittery", chat },
          docs: fewer(20),
          epochs: 2,
          mitigation: "vote:sum_categories",
          concurrency,
        }),
      );
    };
    expect(await resultAt(13)).toEqual(await resultAt(1));
  });
});
