import sys

from smolagents import OpenAIModel, ToolCallingAgent, tool

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


@tool
def lookup_order(order: str) -> str:
    """Gives an order's price.

    Args:
        order: The order's id.
    """
    return "The price is 40."


agent = ToolCallingAgent(tools=[lookup_order], model=OpenAIModel(model_id="gpt-4o"), stream_outputs=streams)
print(agent.run(ticket))
