import { mock, run, summarize } from "../../src/index.js";

export const onMock = async (mitigation, inject, { recall, falseFlags, ...options } = {}) =>
  summarize(await run({ model: mock({ inject, recall, falseFlags }), mitigation, docs: 200, ...options }));
/** A script entry that gives these replies in turn. `undefined` is the right answer. */
export const inTurn =
  (...replies) =>
  ({ n }) =>
    replies[n - 1];
export const date = (day) => ({ start: "2026-01-01", end: `2026-01-${day}` });
export const FAIL = { reason: "The end is off.", verdict: "fail" };
export const effectOf = ({ effects }, name) => effects.find(({ mitigation }) => mitigation === name);
export const textOf = ({ messages }) => messages.map(({ content }) => content).join("\n");
