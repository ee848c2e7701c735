"""Writes the made-up tables that the guides use into the current folder.

It needs only the standard library.
"""

import csv
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta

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


def payments(first: int, end: int) -> Iterator[Row]:
    """Fraud is far above a customer's usual amount, or at a merchant in one of its bad spells.

    These are the days from `first` to `end`, with only the fraud that is reported by then.
    """
    for day in range(first, end):
        draw = random.Random(day)
        for second in sorted(draw.sample(range(86_400), 300)):
            customer, merchant = draw.randrange(500), draw.randrange(100)
            is_stolen, is_bad = draw.random() < 0.01, (day + 37 * merchant) % 1000 < 20
            amount = 5 * 1.008**customer * draw.uniform(0.6, 1.4) * (4 if is_stolen else 1)
            is_fraud, reported = draw.random() < 0.8 * (is_stolen or is_bad), draw.randrange(7)
            yield {
                "id": day * 86_400 + second,
                "time": datetime(2025, 1, 1) + timedelta(day, second),
                "customer": f"c{customer}",
                "merchant": f"m{merchant}",
                "amount": round(amount, 2),
                "fraud": "yes" if is_fraud and day + reported < end else "no",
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
    write("payments", payments(0, 60))
    write("payments-recent", payments(46, 67))
    write("payments-today", ({**row, "fraud": ""} for row in payments(67, 68)))
    write("tickets", tickets(2000, 2))
    write("tickets-new", tickets(300, 3))


if __name__ == "__main__":
    main()
