import asyncio
import sys

from agents import Agent, Runner, function_tool
from pydantic import BaseModel

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


class Answer(BaseModel):
    refund: float


@function_tool
def lookup_order(order: str) -> str:
    """Gives an order's price.

    Args:
        order: The order's id.
    """
    return "The price is 40."


agent = Agent(name="Refunds", instructions="You handle refunds. Look the order up, and answer with the amount.", tools=[lookup_order], output_type=Answer)


async def main():
    if not streams:
        return await Runner.run(agent, ticket)
    result = Runner.run_streamed(agent, ticket)
    async for _ in result.stream_events():
        pass
    return result


print(asyncio.run(main()).final_output.model_dump_json())
