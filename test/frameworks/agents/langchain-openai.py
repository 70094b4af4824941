import sys

from langchain.agents import create_agent
from pydantic import BaseModel

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


class Answer(BaseModel):
    refund: float


def lookup_order(order: str) -> str:
    """Gives an order's price.

    Args:
        order: The order's id.
    """
    return "The price is 40."


agent = create_agent("openai:gpt-4o", tools=[lookup_order], system_prompt="You handle refunds. Look the order up, and answer with the amount.", response_format=Answer)
question = {"messages": [{"role": "user", "content": ticket}]}
if streams:
    result = [value for mode, value in agent.stream(question, stream_mode=["messages", "values"]) if mode == "values"][-1]
else:
    result = agent.invoke(question)
print(result["structured_response"].model_dump_json())
