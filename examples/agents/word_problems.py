"""A PydanticAI agent with a calculator. It reads a word problem on standard input, and knows nothing of chaingrade."""
import re
import sys

from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry


class Answer(BaseModel):
    result: float


agent = Agent(
    "openai:gpt-5.2",
    instructions="Solve the word problem. Use the calculator for arithmetic.",
    output_type=Answer,
)


@agent.tool_plain
def calculator(expression: str) -> float:
    """Works out an expression of numbers, brackets and + - * /."""
    if not re.fullmatch(r"[\d\s.+*/()-]+", expression) or "**" in expression:
        raise ModelRetry("Use only numbers, brackets and + - * /.")
    try:
        return float(eval(expression, {"__builtins__": {}}))
    except (SyntaxError, TypeError, ZeroDivisionError) as error:
        raise ModelRetry(f"That cannot be worked out: {error}")


print(agent.run_sync(sys.stdin.read()).output.model_dump_json())
