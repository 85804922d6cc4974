"""What right and wrong `terms` do to `fetch`, given the right page of a real manual, through the running service.

Run as `python -m bench.terms`, with CORPORA_DIR and MANUALS_DIR as for `bench.library`.
"""

import argparse

from bench import questions
from bench.harness import isolate
from bench.questions import LIMIT, files_of, is_answered, serving
from tests.support.service import LOOPBACK_ONLY, Service


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    questions.add_options(parser)
    options = parser.parse_args()
    isolate()
    (sites, asked), outcomes = questions.load(options), []
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SEMANTIC__MODEL": options.model or ""}) as service:
        for name, site in sites.items():
            with serving(files_of(site)) as origin:
                for question in (each for each in asked if each["site"] == name):
                    args = {"url": f"{origin.url}/{question['page']}", "query": question["question"], "limit": LIMIT}
                    for mode, terms in question["terms"].items():
                        entry = service.call("fetch", **args, terms=terms, links=False)
                        text = entry["content"] if entry["passages"] else ""
                        outcomes.append((question, mode, is_answered(question, text), entry))
    questions.report(outcomes)


if __name__ == "__main__":
    main()
