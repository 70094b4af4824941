"""DSPy on the two public data sets, as an agent that chaingrade measures. docs/results.md has the commands and the figures.

    beside_dspy.py knn SET POOL.jsonl                     answers the text on standard input with KNNFewShot
    beside_dspy.py gepa SET POOL.jsonl CALLS SAVED.json   lets GEPA write instructions, in about that many calls
    beside_dspy.py saved SET POOL.jsonl SAVED.json        answers the text on standard input with those

SET is receipts or bank, and POOL.jsonl is the pool that optimize wrote beside its set-up.
It needs: pip install dspy==3.5.1 onnxruntime "tokenizers<1" huggingface_hub
"""
import json
import os
import sys
from typing import Literal

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import dspy
import numpy as np

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
NEIGHBOURS = {"receipts": 2, "bank": 8}
VALIDATION_ROWS = 8


def signature_for(name, rows):
    class Receipt(dspy.Signature):
        """Read the shop receipt, and give its company, date and total. Copy each from the text, just as printed there."""

        text: str = dspy.InputField(desc="the receipt")
        company: str = dspy.OutputField(desc="the full name of the business that issued it")
        date: str = dspy.OutputField(desc="the date of the purchase, without the time")
        total: float = dspy.OutputField(desc="the final amount to pay")

    if name == "receipts":
        return Receipt
    categories = tuple(sorted({row.category for row in rows}))

    class Question(dspy.Signature):
        """Give the one category that best fits the question of a bank's customer."""

        text: str = dspy.InputField(desc="the question")
        category: Literal[categories] = dspy.OutputField()

    return Question


def embed(texts):
    """The embedder of DSPy's own example, in its ONNX form."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(EMBEDDER, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    session = InferenceSession(hf_hub_download(EMBEDDER, "onnx/model.onnx"))

    def vector(text):
        ids = np.array([tokenizer.encode(text).ids])
        mean = session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    return np.array([vector(text) for text in texts])


def metric(gold, given, trace=None, pred_name=None, pred_trace=None):
    """GEPA gets credit for each field, and is told every right value."""
    plain = lambda value: "".join(str(float(value) if isinstance(value, int) else value).lower().split())
    labels = dict(gold.labels())
    wrong = [f"The {key} is {label!r}, not {given[key]!r}." for key, label in labels.items() if plain(label) != plain(given[key])]
    return dspy.Prediction(score=1 - len(wrong) / len(labels), feedback=" ".join(wrong) or "All is right.")


mode, name, pool, *rest = sys.argv[1:]
with open(pool, encoding="utf-8") as lines:
    rows = [dspy.Example(text=row["data"], **row["answer"]).with_inputs("text") for row in map(json.loads, lines)]
model = dspy.LM("openai/granite3.3:2b", model_type="chat", temperature=0, max_tokens=1000, cache=False, timeout=3000)
dspy.configure(lm=model)
program = dspy.Predict(signature_for(name, rows))

if mode == "gepa":
    calls, saved = rest
    gepa = dspy.GEPA(metric, max_metric_calls=int(calls), reflection_lm=model, num_threads=4)
    gepa.compile(program, trainset=rows[VALIDATION_ROWS:], valset=rows[:VALIDATION_ROWS]).save(saved)
    print(f"{len(model.history)} calls, {sum(call['usage']['total_tokens'] for call in model.history)} tokens")
    sys.exit()
if mode == "knn":
    # With no bootstrapping, the examples show their true labels, and cost no further calls.
    knn = dspy.KNNFewShot(NEIGHBOURS[name], rows, dspy.Embedder(embed), max_bootstrapped_demos=0)
    program = knn.compile(program)
else:
    program.load(rest[0])
print(json.dumps(dict(program(text=sys.stdin.read()))))
