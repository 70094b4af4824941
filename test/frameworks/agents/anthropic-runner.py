import sys

from anthropic import Anthropic, beta_tool

ticket = sys.stdin.read().strip()
streams = "stream" in sys.argv


@beta_tool
def lookup_order(order: str) -> str:
    """Gives an order's price.

    Args:
        order: The order's id.
    """
    return "The price is 40."


runner = Anthropic().beta.messages.tool_runner(
    model="claude-sonnet-4-5",
    max_tokens=1024,
    system="You handle refunds. Look the order up, and answer with the amount.",
    tools=[lookup_order],
    messages=[{"role": "user", "content": ticket}],
    stream=streams,
)
print(runner.until_done().content[0].text)
