import { defineMitigation, needsTwoAttempts } from "../mitigation.js";
import { readVerdict, verifierDraft } from "../verifier.js";

/** Code checks first, as in `retry`; then a blind verifier. An unreadable verdict keeps the answer. */
export const verify = defineMitigation({
  name: "verify",
  summary: "has a model check the answer, and asks again if it fails",
  prefersSchema: true,
  helpsWith: { wrong_value: 5 },
  usesVerifier: true,
  refusal: needsTwoAttempts("verify"),
  usesAttempts: true,
  create: () => ({
    retriesFaults: true,
    async review({ answer, written }, task, makeCall) {
      // The task asks for what a reply says, so the verifier must not be shown what a transform made of it.
      const { n, reply } = await makeCall(verifierDraft(task, task.steps[0].write(answer) ?? written), task, answer);
      const verdict = { n, ...readVerdict(reply) };
      return verdict.verdict === "fail"
        ? { verdict, objection: `A checker rejected that answer: ${verdict.reason}` }
        : { verdict };
    },
  }),
});
