"""Prints payments.csv: 3,000 synthetic card payments, of which about 1% are made to look like fraud."""

import csv
import random
import sys

COUNTRIES = {"DE": 50, "FR": 25, "NL": 15, "AT": 10}


def payment(rng: random.Random, *, is_fraud: bool) -> list[object]:
    items = 1 + int(rng.expovariate(0.6))
    amount = items * rng.lognormvariate(3, 0.4)
    account_days = round(rng.uniform(0, 1200))
    attempts = rng.choices([1, 2, 3], [90, 8, 2])[0]
    if is_fraud:
        amount *= rng.uniform(2, 9)
        account_days = round(rng.expovariate(0.1))
        attempts = rng.randint(1, 7)
    country = rng.choices(list(COUNTRIES), list(COUNTRIES.values()))[0]
    return [f"{amount:.2f}", items, account_days, attempts, country, int(is_fraud)]


def main() -> None:
    rng = random.Random(1)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["payment_id", "amount", "items", "account_days", "attempts", "country", "chargeback"])
    for number in range(1, 3001):
        out.writerow([number, *payment(rng, is_fraud=rng.random() < 0.01)])


if __name__ == "__main__":
    main()
