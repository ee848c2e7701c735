"""Writes the made-up tables that the guides use into the current folder.

It needs only the standard library.
"""

import csv
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta

Row = Mapping[str, object]

STORES = [f"store {number:02}" for number in range(1, 31)]
MONTHS = ["january", "february", "march", "april"]
COMMON_WORDS = ["my", "the", "please", "help", "again", "today", "wrong", "missing", "why", "not"]
TEAM_WORDS = {
    "billing": ["invoice", "refund", "charged", "card", "receipt", "order"],
    "shipping": ["parcel", "courier", "delivery", "tracking", "address", "order"],
    "accounts": ["password", "login", "locked", "email", "profile", "address"],
}


def days(first: date, end: date) -> Iterator[date]:
    return (first + timedelta(count) for count in range((end - first).days))


def sales(first: date, end: date) -> Iterator[Row]:
    """Each store has its own size and growth. Weekends and low prices sell more."""
    draw = random.Random(first.toordinal())
    for day in days(first, end):
        years = (day - date(2024, 1, 1)).days / 365
        for index, store in enumerate(STORES):
            size = (60 + 7 * (index * 11 % 30)) * (1 + 0.3 * math.sin(index)) ** years
            price = round(draw.uniform(4, 8), 2)
            mean = size * (6 / price) * (1.3 if day.weekday() >= 5 else 1)
            sold = round(draw.gauss(mean, math.sqrt(mean)))
            yield {"day": day, "store": store, "price": price, "sales": sold}


def payments(count: int, seed: int) -> Iterator[Row]:
    """About 1% are fraud: large amounts, young accounts, at night, and at some merchants."""
    draw = random.Random(seed)
    for _ in range(count):
        amount, age = draw.lognormvariate(3.5, 1), draw.randrange(2000)
        hour, merchant = draw.randrange(24), int(1500 * draw.random() ** 3)
        odds = amount**1.5 / 100_000 * math.exp(1 - age / 400 + 2 * math.sin(merchant**2))
        odds *= 5 if hour < 5 else 1
        yield {
            "amount": round(amount, 2),
            "account_days": age,
            "hour": hour,
            "merchant": f"m{merchant}",
            "fraud": "yes" if draw.random() < odds / (1 + odds) else "no",
        }


def tickets(count: int, teams: int) -> Iterator[Row]:
    """A subject has a word or two of its team's, among words that all use."""
    draw = random.Random(count)
    for _ in range(count):
        team = draw.choice(list(TEAM_WORDS)[:teams])
        words = draw.sample(COMMON_WORDS, 4) + draw.sample(TEAM_WORDS[team], draw.randint(1, 2))
        draw.shuffle(words)
        yield {"subject": " ".join(words), "plan": draw.choice(["free", "pro"]), "team": team}


def write(name: str, rows: Iterable[Row]) -> None:
    listed = list(rows)
    with open(f"{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, listed[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(listed)


def main() -> None:
    write("history", sales(date(2024, 1, 1), date(2025, 1, 1)))
    for number, month in enumerate(MONTHS, 1):
        write(month, sales(date(2025, number, 1), date(2025, number + 1, 1)))
    april = sales(date(2025, 4, 1), date(2025, 5, 1))
    write("april-in-cents", ({**row, "sales": f"{row['sales']}00"} for row in april))
    write("trusted", sales(date(2025, 4, 10), date(2025, 4, 20)))
    write("payments", payments(20_000, 0))
    write("tickets", tickets(2000, 2))
    write("tickets-new", tickets(300, 3))
    for week in (1, 2):
        write(f"payments-week{week}", payments(10_000, week))


if __name__ == "__main__":
    main()
