"""The rows of a financial statement that a question needs.

A question names a metric, such as "quick ratio" or "COGS". A report has only the line items that it is computed from,
under names of its own, and repeats them in its notes. So metrics are looked up in a glossary, and a statement is taken
to be the page that has most of its usual line items.
"""

import re
from collections import defaultdict

import numpy as np

from portside.document.blocks import Kind
from portside.reading.index import Index

# A page with fewer of a statement's line items is not that statement.
_MIN_ITEMS = 4
_MAX_ROWS, _MAX_TABLE_UNITS = 12, 10_000

# For each statement: what a question calls it, and how the label of each line item starts.
_STATEMENTS = {
    r"balance sheet|financial position": {
        "cash": r"cash and (?:cash )?equivalents",
        "receivables": r"(?:trade |accounts )+receivable|(?:trade and other )?receivables",
        "inventory": r"(?:total |merchandise )?inventor",
        "current_assets": r"total current assets",
        "fixed_assets": r"(?:net )?(?:property|premises|land, buildings)[\w, ]* equipment",
        "goodwill": r"goodwill",
        "assets": r"total assets",
        "payables": r"(?:trade )?accounts payable|trade (?:and other )?payables",
        "current_liabilities": r"total current liabilities",
        "debt": r"long-term (?:debt|borrowings)|borrowings",
        "retained": r"retained earnings|accumulated deficit",
        "equity": r"total [^|]{0,50}equity",
    },
    r"income statement|statements? of (?:income|operations|earnings)|\bp&l|profit and loss": {
        "revenue": r"(?:total )?(?:net )?(?:operating )?(?:revenue|sales|turnover)",
        "cost": r"(?:total )?costs? of (?:\w+ )?(?:sales|revenue|goods|products|services)|merchandise costs",
        "gross": r"gross (?:profit|margin)",
        "overhead": r"selling,|(?:total )?selling and|general and administrative",
        "research": r"research(?: and|,) development",
        "operating": r"operating (?:income|profit|loss|\()|(?:\w+|\W\w+\W|\w+ \W\w+\W) from operations",
        "interest": r"(?:net )?interest (?:and debt )?expense|interest, net|finance costs",
        "pretax": r"[^|]{0,60}before [^|]{0,30}tax",
        "tax": r"(?:provision|benefit)[^|]{0,30}tax|income tax(?:es| expense| provision| \()",
        "profit": r"net \W?(?:income|earnings|loss)|profit for the",
        "per_share": r"[^|]{0,80}diluted",
    },
    r"cash ?flows?\b": {
        "depreciation": r"depreciation",
        "stock_pay": r"(?:stock|share)-based",
        "operations": r"(?:net |total )?cash[^|]{0,50}operati",
        "capex": r"capital (?:expenditure|spending)|(?:purchase|addition|payment)s? [^|]{0,15}(?:property|land)",
        "acquisitions": r"(?:business )?acquisitions?\b",
        "investing": r"(?:net |total )?cash[^|]{0,50}investing",
        "dividends": r"(?:cash )?dividends|payments? of [^|]{0,15}dividends",
        "buybacks": r"(?:re)?purchases? of [^|]{0,20}(?:stock|shares)|(?:common stock|share) repurchase",
        "financing": r"(?:net |total )?cash[^|]{0,50}financing",
    },
}
_METRICS = {
    r"revenue|net sales|top[- ]?line|sales growth|high[- ]growth|growth rate": "revenue",
    r"\bcogs\b|cost of (?:goods|sales|revenue)": "cost",
    r"gross (?:margin|profit)": "revenue cost gross",
    r"operating (?:margin|income|profit)|\bebit\b": "revenue operating",
    r"\bebitda\b": "revenue operating depreciation",
    r"net (?:profit|income|earnings|margin)|bottom[- ]?line|profitab": "revenue profit",
    r"\bsg&a": "overhead",
    r"\br&d": "research",
    r"\beps\b|earnings per share": "per_share",
    r"tax rate": "pretax tax",
    r"interest cover|times interest": "operating interest",
    r"\bd&a|depreciation": "depreciation",
    r"\bcapex\b|capital (?:expenditure|spending)": "capex",
    r"\bfcf\b|free cash ?flow": "operations capex",
    r"cash (?:flows? )?from operati|operating cash ?flow": "operations",
    r"investing activit|financing activit": "operations investing financing",
    r"dividend|payout ratio|retention ratio": "dividends profit",
    r"buy-?back|repurchase": "buybacks",
    r"\bpp[&n]?e\b|fixed assets?|plant,? and equipment": "fixed_assets",
    r"capital[- ]intens": "capex fixed_assets assets revenue",
    r"working capital|current ratio|current liabilit|current assets": "current_assets current_liabilities",
    r"quick ratio|acid[- ]test|liquidity|cash ratio": "cash receivables current_liabilities",
    r"inventor(?:y|ies)|\bdio\b": "inventory",
    r"inventory turn|days (?:of )?inventory|\bdio\b": "cost",
    r"cash (?:and|&) (?:cash )?equivalents|cash balance|cash position": "cash",
    r"receivable|(?-i:\bAR\b)|\bdso\b|days sales": "receivables",
    r"payables?\b|(?-i:\bAP\b)|\bdpo\b": "payables",
    r"cash conversion cycle": "inventory receivables payables revenue cost",
    r"total assets|asset turnover": "assets",
    r"\broa\b|return on assets": "assets profit",
    r"\broe\b|return on equity": "equity profit",
    r"\bdebt\b|leverage ratio|gearing": "debt",
    r"book value|holders\W? equity|to[- ]equity": "equity",
}
_LABELS = "|".join(f"(?P<{item}>{label})" for items in _STATEMENTS.values() for item, label in items.items())
_LABEL = re.compile(rf"\W{{0,4}}(?:{_LABELS})", re.IGNORECASE)


def statement_rows(index: Index, text: str, question: str) -> list[int]:
    """Their units. A statement that the question names without a metric is represented by its first line item."""
    wanted = {item for name, items in _METRICS.items() if re.search(name, question, re.I) for item in items.split()}
    named = [name for name in _STATEMENTS if re.search(name, question, re.I)]
    if not (wanted or named):
        return []
    # The first row of each line item, for each page. A text without pages has each table as one.
    tables: dict[int, dict[str | None, int]] = defaultdict(dict)
    units = np.flatnonzero(index.kinds == Kind.TABLE)[:_MAX_TABLE_UNITS]
    places = np.where(index.pages[units] < 0, -index.blocks[units], index.pages[units])
    for unit, place, start in zip(units.tolist(), places.tolist(), index.starts[units].tolist(), strict=True):
        if label := _LABEL.match(text, start):
            tables[place].setdefault(label.lastgroup, unit)
    rows = []
    for name, items in _STATEMENTS.items():
        # A summary with as many comes before the statement itself.
        best = max(reversed(tables.values()), key=lambda found: len(items.keys() & found), default={})
        if len(found := [item for item in items if item in best]) >= _MIN_ITEMS:
            chosen = [item for item in found if item in wanted] or found[: name in named]
            rows += [best[item] for item in chosen]
    return rows[:_MAX_ROWS]
