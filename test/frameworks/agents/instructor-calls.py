import sys

import instructor
from pydantic import BaseModel

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


class lookup_order(BaseModel):
    order: str


class Answer(BaseModel):
    refund: float


client = instructor.from_provider("openai/gpt-4o")
messages = [{"role": "system", "content": "You handle refunds. Look the order up, and answer with the amount."}, {"role": "user", "content": ticket}]
_, completion = client.create_with_completion(response_model=lookup_order, messages=list(messages))
[call] = completion.choices[0].message.tool_calls
messages += [
    {"role": "assistant", "content": "", "tool_calls": [call.model_dump()]},
    {"role": "tool", "tool_call_id": call.id, "content": "The price is 40."},
]
if streams:
    answer = list(client.create_partial(response_model=Answer, messages=messages))[-1]
else:
    answer = client.create(response_model=Answer, messages=messages)
print(answer.model_dump_json())
