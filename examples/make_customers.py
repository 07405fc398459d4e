"""Prints customers.csv: 600 synthetic shop customers, drawn from four kinds."""

import csv
import random
import sys
from dataclasses import dataclass

Normal = tuple[float, float]  # Mean and standard deviation.


@dataclass(frozen=True)
class Kind:
    share: float
    age: Normal
    orders: Normal
    average_order: Normal
    days_since_order: Normal
    app_share: float


KINDS = {
    "regulars": Kind(0.30, (38, 5), (24, 3.5), (55, 12), (12, 6), 0.6),
    "big spenders": Kind(0.15, (52, 5), (9, 2.5), (240, 28), (35, 14), 0.3),
    "newcomers": Kind(0.35, (25, 3.5), (3, 1.2), (35, 10), (25, 12), 0.8),
    "lapsed": Kind(0.20, (47, 6), (4, 1.8), (65, 16), (260, 35), 0.2),
}


def main() -> None:
    rng = random.Random(1)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["customer_id", "age", "orders", "average_order", "days_since_order", "channel"])
    kinds = list(KINDS.values())
    for number, kind in enumerate(rng.choices(kinds, [kind.share for kind in kinds], k=600), start=1001):
        age = max(18, round(rng.gauss(*kind.age)))
        orders = max(1, round(rng.gauss(*kind.orders)))
        average_order = max(5.0, rng.gauss(*kind.average_order))
        days = max(0, round(rng.gauss(*kind.days_since_order)))
        channel = "app" if rng.random() < kind.app_share else "web"
        out.writerow([number, age, orders, f"{average_order:.2f}", days, channel])


if __name__ == "__main__":
    main()
