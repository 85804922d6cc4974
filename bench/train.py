"""Cross-validate the main-content model by host, then train it on every page and write its weights.

CORPORA_DIR=... python -m bench.train
"""

import argparse
from collections import Counter
from pathlib import Path

from bench.corpora import Sample, load_news, load_pages, news_score, page_score, pages_score, strip_markdown
from bench.fitting import Example, fit, fold_of
from bench.labels import label_blocks, weigh_blocks
from portside.convert.html.main_content import keep_main_content
from portside.convert.html.main_content.blocks import Blocks
from portside.convert.html.main_content.features import Features
from portside.convert.html.main_content.layout import Layout
from portside.convert.html.main_content.model import WEIGHTS, Model
from portside.convert.html.page import finish, prepare

FOLDS = 5
LOW_RECALL = 0.8
# The news set is small, and its labels are the cleaner ones.
NEWS_WEIGHT = 3


def make_examples(samples: list[Sample]) -> list[Example]:
    pages_of_host = Counter(sample.host for sample in samples)
    examples = []
    for sample in samples:
        page = prepare(sample.source)
        if blocks := Blocks(page.body):
            layout = Layout(blocks, page.metadata.title)
            words, aligned = label_blocks(blocks.texts, sample.text)
            weight = weigh_blocks(layout, words, aligned, sample) / pages_of_host[sample.host] ** 0.3
            weight *= NEWS_WEIGHT if sample.type == "news" else 1
            examples.append(Example(sample.host, Features(layout), aligned / words.clip(1), weight))
    return examples


def extract(sample: Sample, model: Model) -> str:
    """What `convert_html` gives with this model, as plain text."""
    page = prepare(sample.source)
    if not page.notices.obstacle:
        keep_main_content(page.body, page.metadata.title, model)
    return strip_markdown(finish(page).text)


def cross_validate(samples: list[Sample], examples: list[Example]) -> None:
    models = [fit([one for one in examples if fold_of(one.host, FOLDS) != fold]) for fold in range(FOLDS)]
    by_type: dict[str, list[tuple[str, str]]] = {}
    for sample in samples:
        output = extract(sample, models[fold_of(sample.host, FOLDS)])
        by_type.setdefault(sample.type, []).append((output, sample.text))
    news = by_type.pop("news")
    rows = [(name, pairs, pages_score) for name, pairs in sorted(by_type.items())]
    rows += [("all pages", [pair for pairs in by_type.values() for pair in pairs], pages_score)]
    print(f"{'':14}{'count':>6}{'precision':>10}{'recall':>10}{'F1':>10}{f'recall < {LOW_RECALL}':>15}")
    for name, pairs, metric in (*rows, ("news", news, news_score)):
        scores = "".join(f"{value:10.4f}" for value in metric(pairs))
        losing = sum(page_score(output, reference).recall < LOW_RECALL for output, reference in pairs if reference)
        print(f"{name:14}{len(pairs):6}{scores}{losing:15}", flush=True)
    wholes = (page_score(strip_markdown(finish(prepare(one.source)).text), one.text) for one in samples if one.text)
    print(f"With scope: page, {sum(score.recall < LOW_RECALL for score in wholes)} pages are under {LOW_RECALL} too.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="where to write the weights")
    output = parser.parse_args().output
    samples = load_pages() + load_news()
    examples = make_examples(samples)
    cross_validate(samples, examples)
    fit(examples).save(output)
    print(f"Wrote {output} ({output.stat().st_size:,} bytes).")


if __name__ == "__main__":
    main()
