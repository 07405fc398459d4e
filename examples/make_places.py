"""Prints places.csv: 2,000 synthetic shops, scattered round five European cities."""

import csv
import random
import sys

CITIES = {
    "Berlin": (52.52, 13.40),
    "Paris": (48.86, 2.35),
    "Madrid": (40.42, -3.70),
    "Rome": (41.90, 12.50),
    "Warsaw": (52.23, 21.01),
}


def main() -> None:
    rng = random.Random(1)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["shop_id", "name", "lat", "lon"])
    for number in range(1, 2001):
        city, (lat, lon) = rng.choice(list(CITIES.items()))
        spread = rng.choice([0.03, 0.2, 1.2])
        north, east = rng.gauss(lat, spread), rng.gauss(lon, 1.5 * spread)
        out.writerow([number, f"{city} {number}", f"{north:.5f}", f"{east:.5f}"])


if __name__ == "__main__":
    main()
