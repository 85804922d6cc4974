"""What the tests of the browser share."""

import json
import os
import time

from portside.api.errors import NotConfiguredError
from portside.browser.locate import find_browser
from portside.settings.model import BrowserSettings
from tests.support.needs import absent

STORY = "The harbour reopened on Tuesday after the storm, and forty boats left before dawn."


def require_browser():
    try:
        return find_browser(BrowserSettings(), os.environ)
    except NotConfiguredError:
        absent("needs Chromium, Chrome or Edge")


def app(script, body='<div id="app"></div>'):
    """A client-rendered page. Its script can call `show(text)`, and `STORY` is a text to show."""
    helpers = f"const STORY = {json.dumps(STORY)}, show = text => app.innerHTML = `<p>${{text}}</p>`;"
    return f"<!doctype html><title>App</title><body>{body}<script>{helpers}{script}</script>"


def after(seconds, body):
    """A route that answers late."""

    def answer(exchange):
        time.sleep(seconds)
        exchange.reply(body)

    return answer


def video(number):
    counts = ("view", "danmaku", "reply", "favorite", "coin", "share", "now_rank", "his_rank", "like", "dislike")
    rights = ("bp", "elec", "download", "movie", "pay", "hd5", "no_reprint", "autoplay", "ugc_pay", "is_cooperation")
    return {
        **dict.fromkeys(("aid", "videos", "tid", "copyright", "pubdate", "ctime", "state", "duration"), number),
        "title": f"Video {number}",
        "desc": "A day in the harbour. " * 40,
        "owner": {"mid": number, "name": f"Maker {number}", "face": f"/faces/{number}.jpg"},
        "rights": dict.fromkeys(rights, 0),
        "stat": dict.fromkeys(counts, 1000 + number),
    }


def serve_ranking(origin):
    """A page that asks for a list of about 137 KB, and for 25 small sources."""
    paths = [f"/x/web-interface/widget/v2/part-{number}" for number in range(25)]
    for path in paths:
        origin.serve(path, {"code": 0, "data": {"name": path}})
    ranking = {"code": 0, "message": "0", "data": {"note": "Daily", "list": [video(number) for number in range(100)]}}
    origin.serve("/x/web-interface/ranking/v2", ranking)
    requests = json.dumps([*paths, "/x/web-interface/ranking/v2?rid=0&type=all"])
    return origin.serve(
        "/ranking", app(f"Promise.all({requests}.map(path => fetch(path).then(r => r.json()))).then(() => show(STORY))")
    )
