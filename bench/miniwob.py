"""Serves MiniWoB++ on loopback for a model to play through `browse`, and scores the episodes.

Run as `python -m bench.miniwob serve HTML RESULTS`, where HTML is the `miniwob/html` folder of the `miniwob` package
(Farama Foundation, MIT). It prints a URL for each of the first, third, fifth... task by name. Opening one starts its
episode, with the clock off. The reward goes to the file RESULTS, and never shows on the page. Only the first episode
of a task that ends counts. `python -m bench.miniwob score HTML RESULTS` then gives the tally.
"""

import argparse
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# It is added to the end of core.js.
DRIVER = """
document.head.insertAdjacentHTML("beforeend", "<style>#reward-display, #click-canvas { display: none }</style>");
core.countdownTimer = () => {};
core.startEpisode = () => {
  core.createDisplay();
  core.cover_div = document.createElement("div");
  core.EPISODE_MAX_TIME = 2 ** 31 - 1;
  Math.seedrandom(SEED + location.pathname);
  core.startEpisodeReal();
};
core.endEpisode = (reward) => {
  core.endEpisode = () => {};
  navigator.sendBeacon("/reward", JSON.stringify({ task: location.pathname.match(/([^/]+)\\.html/)[1], reward }));
  setTimeout(() => {
    for (const element of document.body.children) element.style.display = "none";
    document.body.append("The episode is over.");
  });
};
"""


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, options, *given):
        self.options = options
        super().__init__(*given, directory=options.html)

    def do_GET(self):
        if not self.path.endswith("/core/core.js"):
            return super().do_GET()
        source = (self.options.html / "core/core.js").read_text("utf-8")
        return self.answer(source + DRIVER.replace("SEED", json.dumps(self.options.seed)))

    def do_POST(self):
        with self.options.results.open("ab") as results:
            results.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.answer("")

    def answer(self, text):
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def score(tasks, results):
    rewards = {}
    for episode in map(json.loads, results.read_text().splitlines()):
        rewards.setdefault(episode["task"], episode["reward"])
    for task in tasks:
        print(f"{task}: {rewards.get(task, 'not ended')}")
    full, positive = (sum(rewards.get(task, 0) > least for task in tasks) for least in (0.999, 0))
    print(f"Of {len(tasks)} tasks, {full} have the full reward, and {positive} a positive one.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["serve", "score"])
    parser.add_argument("html", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    tasks = [Path(name).stem for name in sorted(path.name for path in options.html.glob("miniwob/*.html"))[::2]]
    if options.command == "score":
        return score(tasks, options.results)
    with ThreadingHTTPServer(("127.0.0.1", options.port), partial(Handler, options)) as server:
        print(*(f"http://127.0.0.1:{server.server_port}/miniwob/{task}.html" for task in tasks), sep="\n", flush=True)
        return server.serve_forever()


if __name__ == "__main__":
    main()
