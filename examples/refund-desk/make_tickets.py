"""Prints generated tickets for desk.py, each with its right refund.

    python3 make_tickets.py 200 > tickets.csv
"""
import csv
import random
import sys

import shop

REQUESTS = [
    "I would like to return the {item} from order {number}.",
    "Please refund order {number}, the {item}.",
    "Can I get my money back for the {item}? The order number is {number}.",
    "About order {number}: I want to send the {item} back.",
    "The {item} has to go back, I am afraid. It was order {number}.",
]
REASONS = [
    "I got the same one as a present.",
    "The colour is not what I expected.",
    "I found it cheaper somewhere else.",
    "We are moving abroad and cannot take it.",
    "I ordered it by mistake.",
    "My partner does not like it.",
]
OPENED = ["I have tried it once.", "I took it out of the packaging.", "I have opened it, but it is like new."]
UNOPENED = ["It is still sealed.", "I never opened the parcel.", "The packaging is untouched."]

draw = random.Random(1)
out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(["id", "text", "refund"])
for number in draw.sample(range(1000, 10000), int(sys.argv[1])):
    order = shop.order_of(number)
    policy = shop.POLICIES[order["category"]]
    is_opened = draw.random() < 0.5
    request = draw.choice(REQUESTS).format(item=order["item"], number=number)
    text = " ".join([request, draw.choice(REASONS), draw.choice(OPENED if is_opened else UNOPENED)])
    is_in_time = order["days_since_delivery"] <= policy["return_days"]
    out.writerow([f"T-{number}", text, order["price"] - is_opened * policy["opened_fee"] if is_in_time else 0])
