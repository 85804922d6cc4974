"""A single-page application: a list of its own kind, a date field, a modal, an endless list, and a sign-in."""

import json
from pathlib import Path

PASSWORD = "ebb-and-flow-1837"
_PAGE = Path(__file__).with_name("berths.html").read_text()


def serve_berths(origin):
    """Returns the list that the bookings will be added to."""
    bookings = []

    def ships(exchange):
        first = int(exchange.seen.query["from"])
        found = [{"name": f"Ship {number}", "tons": 300 + number * 7} for number in range(first, min(first + 20, 101))]
        exchange.reply({"ships": found})

    def book(exchange):
        bookings.append(json.loads(exchange.seen.body))
        exchange.reply({"reference": f"B-{400 + len(bookings)}"})

    def sign_in(exchange):
        is_right = json.loads(exchange.seen.body) == {"name": "ada", "password": PASSWORD}
        exchange.reply({"token": "t-77"} if is_right else {}, status=200 if is_right else 401)

    def dues(exchange):
        is_known = exchange.seen.headers["X-Token"] == "t-77"
        exchange.reply({"dues": "You owe 218 crowns." if is_known else "Who are you?"})

    for path in ("/", "/book", "/ships", "/account"):
        origin.serve(path, _PAGE)
    for path, handler in {"ships": ships, "bookings": book, "session": sign_in, "dues": dues}.items():
        origin.on(f"/api/{path}", handler)
    return bookings
