"""A refund agent on OpenAI's Agents SDK. It reads a ticket on standard input, and knows nothing of chaingrade."""
import json
import sys

from agents import Agent, Runner, function_tool
from pydantic import BaseModel

import shop


class Decision(BaseModel):
    refund: float


@function_tool
def lookup_order(number: int) -> str:
    """Gives an order's item, category, price and days since delivery."""
    return json.dumps(shop.order_of(number))


@function_tool
def get_policy(category: str) -> str:
    """Gives a category's return days, and its fee for opened items."""
    return json.dumps(shop.POLICIES[category])


@function_tool
def issue_refund(number: int, amount: float) -> str:
    """Pays a refund for an order."""
    return f"Paid {amount}."


agent = Agent(
    name="Refund desk",
    instructions=(
        "You handle refund requests. Look up the order, then the policy for its category. "
        "After the return days, refund nothing. Otherwise refund the price, less the fee if the customer has opened the item. "
        "Issue the refund if one is due, and answer with its amount."
    ),
    tools=[lookup_order, get_policy, issue_refund],
    output_type=Decision,
)

print(Runner.run_sync(agent, sys.stdin.read()).final_output.model_dump_json())
