import sys

from pydantic import BaseModel
from pydantic_ai import Agent

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


class Answer(BaseModel):
    refund: float


agent = Agent("openai:gpt-5.2", instructions="You handle refunds. Look the order up, and answer with the amount.", output_type=Answer)


@agent.tool_plain
def lookup_order(order: str) -> str:
    """Gives an order's price.

    Args:
        order: The order's id.
    """
    return "The price is 40."


output = agent.run_stream_sync(ticket).get_output() if streams else agent.run_sync(ticket).output
print(output.model_dump_json())
