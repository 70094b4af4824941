"""Stands for a shop's database. An order follows from its number, so every run sees the same."""
import random

ITEMS = {
    "kitchen": ["kettle", "toaster", "blender", "frying pan", "teapot", "coffee grinder"],
    "clothing": ["jacket", "scarf", "raincoat", "sweater", "belt", "hat"],
    "electronics": ["keyboard", "monitor", "speaker", "webcam", "router", "charger"],
}

POLICIES = {
    "kitchen": {"return_days": 30, "opened_fee": 5},
    "clothing": {"return_days": 60, "opened_fee": 0},
    "electronics": {"return_days": 14, "opened_fee": 10},
}


def order_of(number: int) -> dict:
    draw = random.Random(number)
    category = draw.choice(sorted(ITEMS))
    days = POLICIES[category]["return_days"]
    return {
        "item": draw.choice(ITEMS[category]),
        "category": category,
        "price": draw.randint(20, 150),
        "days_since_delivery": draw.randint(1, days) if draw.random() < 0.7 else days + draw.randint(1, 40),
    }
