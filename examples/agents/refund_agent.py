"""An ordinary agent on the openai package. It reads a ticket on standard input, and knows nothing of chaingrade."""
import json
import sys

from openai import OpenAI

client = OpenAI()


def ask(system, user):
    reply = client.chat.completions.create(
        model="granite3.3:2b",
        temperature=0,
        max_tokens=80,
        response_format={"type": "json_object"},
        messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
    )
    return json.loads(reply.choices[0].message.content)


ticket = sys.stdin.read().strip()
refund = 0
if ask('Sort the ticket. Reply in JSON: {"intent":"<refund or question>"}', ticket)["intent"] == "refund":
    for line in ticket.splitlines()[1:]:
        item = ask('Read the item. Reply in JSON: {"price":<number>,"sealed":<true or false>}', line)
        refund += item["price"] if item["sealed"] else 0
print(json.dumps({"refund": refund}))
