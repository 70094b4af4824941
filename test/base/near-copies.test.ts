import { expect, test } from "vitest";
import { findNearCopies } from "../../src/base/near-copies/groups.js";
import { markedAmong, markOf } from "../../src/base/near-copies/marks.js";

const answerOf = async ({ answer = "same" }) => answer;
const groupsOf = async (documents) => (await findNearCopies(documents, answerOf)).length;
const TICKET = "Ticket 104: My parcel has not arrived after two weeks.";

test.each([
  "Ticket 98211: My parcel has not arrived after two weeks.",
  "[T-7] MY PARCEL HAS NOT ARRIVED AFTER TWO WEEKS!!",
  "My  parcel has not\narrived after two weeks (ref 7f3a9c21)",
  "2026-03-04 09:15 My parcel has not arrived after two weeks",
  "Hi team,\nmy parcel has not arrived after two weeks.\nKind regards,\nAnn Lee",
  "Ticket 5: My parcle has not arrived after two weeks.",
])("%j is a near copy, also of a ticket that only its mark is left of", async (text) => {
  expect(await groupsOf([{ text: TICKET }, { text }])).toBe(1);
  expect((await markedAmong([{ text }], [markOf(TICKET, "same")], answerOf)).size).toBe(1);
});

const receipt = (items) =>
  `CORNER SHOP\n12 High Street, Leeds\nVAT 123456789\n${items}\nThank you for shopping with us`;

test.each([
  [
    [
      { text: "Parked 7 hours", answer: 21 },
      { text: "Parked 9 hours", answer: 27 },
    ],
  ],
  [
    [
      { text: "Parked 7 hours", answer: 20 },
      { text: "Parked 9 hours", answer: 20 },
      { text: "Parked 1 hours", answer: 3 },
    ],
  ],
  [[{ text: receipt("Milk 1.20\nBread 2.00\nTotal 3.20") }, { text: receipt("Soap 4.10\nRice 1.50\nTotal 5.60") }]],
  [[{ text: TICKET }, { text: "Ticket 104: The courier left the box at the wrong house." }]],
  [
    [
      { text: "I want to cancel", answer: true },
      { text: "I won't cancel", answer: false },
    ],
  ],
  [[{ text: "12" }, { text: "13" }]],
])("these are no copies: %j", async (documents) => {
  expect(await groupsOf(documents)).toBe(documents.length);
});
