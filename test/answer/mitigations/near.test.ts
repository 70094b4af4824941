import { expect, test } from "vitest";
import { apply, z } from "../../../src/index.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const THINGS = "kettle toaster blender jacket scarf monitor speaker webcam router pillow lantern hammock".split(" ");
const ASKS = ["Where is my", "Please replace the", "I have lost the", "How heavy is the", "Send me another"];
const POOL = THINGS.flatMap((thing) =>
  ASKS.map((ask) => ({ data: `${ask} ${thing}`, answer: { desk: `${thing}_desk` } })),
);

/** What the model is offered and shown for a text. */
async function asked(text, { desks = [...THINGS, "umbrella"], said = "kettle" } = {}) {
  const model = saying({ desk: `${said}_desk` });
  const schema = z.object({ desk: z.enum(desks.map((desk) => `${desk}_desk`)) });
  const setup = {
    mitigation: "near,constrain",
    neighbours: 8,
    pool: POOL.filter(({ answer }) => schema.safeParse(answer).success),
  };
  const { confidence } = await apply({ chain: oneStep({ schema, expect: () => POOL[0].answer }), model, setup, text });
  const [{ format, messages }] = model.requests;
  const shown = messages.flatMap(({ role, content }) => (role === "assistant" ? JSON.parse(content).desk : []));
  return { offered: format.properties.desk.enum, shown, confidence };
}

test("many choices are narrowed to the likely ones, each with its examples", async () => {
  const { offered, shown } = await asked("Is it the kettle or the router?");
  expect(offered).toEqual(["kettle_desk", "router_desk"]);
  expect(shown.toSorted()).toEqual(offered.flatMap((desk) => [desk, desk, desk]));
});

test("a misspelt word still finds its choice", async () => {
  expect((await asked("Where is my hamock")).offered).toEqual(["hammock_desk"]);
});

test("a choice that no row has is found by its name", async () => {
  expect((await asked("umbrella")).offered).toEqual(["umbrella_desk"]);
});

test("a few choices all stay open", async () => {
  const desks = THINGS.slice(0, 4);
  expect((await asked("Where is my kettle", { desks })).offered).toHaveLength(4);
});

test("a choice that the pool finds unlikely has little confidence", async () => {
  const desks = THINGS.slice(0, 4);
  const [likely, unlikely] = await Promise.all(
    ["kettle", "jacket"].map((said) => asked("Where is my kettle", { desks, said })),
  );
  expect(likely.confidence).toBeGreaterThan(10 * unlikely.confidence);
});
