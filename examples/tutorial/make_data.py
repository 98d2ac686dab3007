"""Writes the tutorial's customers.csv and orders.csv: a year in a small, made-up shop.

Each customer orders at a pace of their own, and some leave for good. Those on the basic plan leave
sooner, so a model has something to learn. The seed is fixed, and every run writes the same files.
"""

import math
import random
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2024, 1, 1)
DAYS = 366
CUSTOMERS = 2000
MEAN_STAY_DAYS = {"basic": 250, "plus": 700}

# Of this generator's methods, only random() promises the same numbers in every version of Python.
draw = random.Random(1).random


def waiting_time(mean_days: float) -> float:
    return -mean_days * math.log(1 - draw())


def timestamp(day: float) -> str:
    return f"{START + timedelta(days=day):%Y-%m-%d %H:%M:%S}"


def main() -> None:
    customers = ["id,plan,joined_at"]
    orders = []
    for customer in range(1, CUSTOMERS + 1):
        plan = "plus" if draw() < 0.3 else "basic"
        day = 300 * draw()
        customers.append(f"{customer},{plan},{timestamp(day)}")
        last_day = min(DAYS, day + waiting_time(MEAN_STAY_DAYS[plan]))
        days_between_orders = 5 + 40 * draw()
        while day < last_day:
            orders.append((timestamp(day), customer, 5 + int(95 * draw())))
            day += waiting_time(days_between_orders)

    lines = ["customer_id,amount,placed_at"]
    lines += [f"{customer},{amount},{time}" for time, customer, amount in sorted(orders)]
    Path("customers.csv").write_text("\n".join(customers) + "\n")
    Path("orders.csv").write_text("\n".join(lines) + "\n")
    print(f"Wrote {CUSTOMERS} customers and {len(orders)} orders.")


if __name__ == "__main__":
    main()
