"""Prints orders.csv: a year of a synthetic shop's order lines, with guests and refunds."""

import csv
import random
import sys
from dataclasses import dataclass
from datetime import date, timedelta

Range = tuple[int, int]  # Both ends are included.
Product = tuple[str, str, float]  # SKU, name and price.

LAST_DAY = date(2025, 12, 31)
CUSTOMERS, GUEST_ORDERS = 400, 90
REFUND_RATE, COMPANION_RATE, LOYALTY = 0.03, 0.7, 0.85

# The products of a shelf sell less and less down the list. The first goes with the second, and so on.
SHELVES: dict[str, list[tuple[str, float]]] = {
    "COF": [
        ("Espresso beans", 14.5),
        ("Oat milk", 2.8),
        ("Filter coffee", 11.0),
        ("Paper filters", 4.2),
        ("Moka pot", 32.0),
        ("Espresso cups", 18.0),
        ("Hand grinder", 48.0),
        ("Grinder brush", 6.5),
    ],
    "TEA": [
        ("Earl Grey", 7.5),
        ("Shortbread", 4.8),
        ("Sencha", 9.9),
        ("Tea strainer", 5.5),
        ("Matcha", 19.0),
        ("Bamboo whisk", 12.0),
        ("Teapot", 36.0),
        ("Tea cosy", 15.0),
    ],
    "BAK": [
        ("Bread flour", 3.9),
        ("Dried yeast", 2.2),
        ("Dark chocolate", 5.4),
        ("Vanilla pods", 8.5),
        ("Cake tin", 17.0),
        ("Baking paper", 3.5),
        ("Proofing basket", 21.0),
        ("Dough scraper", 6.0),
    ],
    "PAS": [
        ("Spaghetti", 2.9),
        ("Tomato sauce", 4.1),
        ("Olive oil", 13.5),
        ("Balsamic vinegar", 9.5),
        ("Parmesan", 12.5),
        ("Cheese grater", 14.0),
        ("Pasta machine", 59.0),
        ("Semolina", 3.6),
    ],
}


@dataclass(frozen=True)
class Kind:
    share: float
    orders: Range
    days_ago: Range
    quantity: Range


KINDS = {
    "regulars": Kind(0.20, (6, 12), (0, 364), (1, 2)),
    "cafes": Kind(0.06, (8, 14), (0, 364), (6, 14)),
    "newcomers": Kind(0.26, (1, 2), (0, 45), (1, 2)),
    "lapsed": Kind(0.18, (3, 6), (170, 364), (1, 3)),
    "one-off": Kind(0.30, (1, 1), (120, 364), (1, 1)),
}


@dataclass(frozen=True)
class Order:
    day: date
    customer: str  # Empty for a guest.
    lines: dict[Product, int]


def product(shelf: str, place: int) -> Product:
    name, price = SHELVES[shelf][place]
    return f"{shelf}-{place + 1:02}", name, price


def draw_order(rng: random.Random, customer: str, kind: Kind, favourite: str) -> Order:
    lines: dict[Product, int] = {}
    for _ in range(rng.randint(1, 3)):
        shelf = favourite if rng.random() < LOYALTY else rng.choice(list(SHELVES))
        place = rng.choices([0, 2, 4, 6], [8, 5, 2, 1])[0]
        lines[product(shelf, place)] = rng.randint(*kind.quantity)
        if rng.random() < COMPANION_RATE:
            lines[product(shelf, place + 1)] = rng.randint(*kind.quantity)
    return Order(LAST_DAY - timedelta(rng.randint(*kind.days_ago)), customer, lines)


def draw_refund(rng: random.Random, order: Order) -> Order:
    returned = rng.choice(list(order.lines))
    day = min(LAST_DAY, order.day + timedelta(rng.randint(2, 14)))
    return Order(day, order.customer, {returned: -order.lines[returned]})


def draw_orders(rng: random.Random) -> list[Order]:
    kinds, shelves = list(KINDS.values()), list(SHELVES)
    orders: list[Order] = []
    for number, kind in enumerate(
        rng.choices(kinds, [kind.share for kind in kinds], k=CUSTOMERS), start=1001
    ):
        favourite = rng.choice(shelves)
        orders += [draw_order(rng, str(number), kind, favourite) for _ in range(rng.randint(*kind.orders))]
    orders += [draw_order(rng, "", KINDS["regulars"], rng.choice(shelves)) for _ in range(GUEST_ORDERS)]
    orders += [draw_refund(rng, order) for order in orders if rng.random() < REFUND_RATE]
    return sorted(orders, key=lambda order: order.day)


def main() -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["order_id", "date", "customer_id", "sku", "product", "quantity", "price"])
    for number, order in enumerate(draw_orders(random.Random(1)), start=50001):
        for (sku, name, price), quantity in order.lines.items():
            out.writerow([number, order.day, order.customer, sku, name, quantity, f"{price:.2f}"])


if __name__ == "__main__":
    main()
