"""Which blocks of a page its reference text was taken from."""

from collections import defaultdict

import numpy as np

from bench.corpora import WORD, Sample
from portside.convert.html.main_content.layout import Layout

# Long runs are placed first, so that a phrase which the page repeats is credited to the copy in the article.
RUN_LENGTHS = (24, 8, 4)
MAX_COPIES = 50


def label_blocks(texts: list[str], reference: str) -> tuple[np.ndarray, np.ndarray]:
    """Per block: how many words it has, and how many of them align with the reference, each used at most once."""
    blocks = [WORD.findall(text.lower()) for text in texts]
    page = [word for block in blocks for word in block]
    wanted = WORD.findall(reference.lower())
    lengths = np.array([len(block) for block in blocks])
    starts = np.concatenate([[0], lengths.cumsum()])
    taken = [False] * len(page)
    placed = [-1] * len(wanted)

    def place(copies: dict[tuple[str, ...], list[int]], length: int, grow: bool) -> None:
        previous = 0
        for at in range(len(wanted) - length + 1):
            if max(placed[at : at + length]) < 0:
                found = copies.get(tuple(wanted[at : at + length]), [])[:MAX_COPIES]
                if free := [start for start in found if not any(taken[start : start + length])]:
                    start = min(
                        free, key=lambda start: start - previous if start >= previous else 3 * (previous - start)
                    )
                    for step in range(min(len(wanted) - at, len(page) - start) if grow else length):
                        if placed[at + step] >= 0 or taken[start + step] or wanted[at + step] != page[start + step]:
                            break
                        placed[at + step], taken[start + step] = start + step, True
            if placed[at] >= 0:
                previous = placed[at]

    for length in RUN_LENGTHS:
        runs = defaultdict(list)
        for start, run in enumerate(zip(*(page[offset:] for offset in range(length)), strict=False)):
            runs[run].append(start)
        place(runs, length, grow=True)
    # What is left may be headings, names and cells: shorter than any run, so they count only as whole blocks.
    whole = defaultdict(list)
    for block, start in zip(blocks, starts.tolist(), strict=False):
        whole[tuple(block)].append(start)
    for length in range(RUN_LENGTHS[-1] - 1, 0, -1):
        place(whole, length, grow=False)
    return lengths, np.diff(np.concatenate([[0], np.cumsum(taken)])[starts])


def weigh_blocks(layout: Layout, words: np.ndarray, aligned: np.ndarray, sample: Sample) -> np.ndarray:
    """How much an error on each block matters: about its effect on the page's F1, as far as the label is trusted."""
    wanted = len(WORD.findall(sample.text))
    weight = np.minimum((words + 1.5 * (words > 0)) / max(wanted, 100), 0.15) ** 0.8
    if sample.type != "news" and len(long := np.flatnonzero(aligned > 5)):
        # Some references stop half-way through an article or a thread. The model must not learn to do the same.
        is_usual = np.bincount(layout.path, aligned)[layout.path] > 0.15 * aligned.sum()
        rest = is_usual & (layout.position > long[-1])
        if words[rest].sum() > 0.3 * wanted:
            weight[rest] = 0
    found = min(1, aligned.sum() / max(wanted, 1) / 0.8)
    return weight / (weight.sum() + 1e-9) ** 0.3 * found**2
