"""An agent that browses through the service."""

import json
import re


def step(do, on=None, text=None, **more):
    return {"do": do, "on": on, "text": text, **more}


def click(on):
    return step("click", on)


def login(name):
    return step("login", text=name)


def number_of(entry, control):
    """Of the control that the view writes as, for example, "button Save"."""
    return re.search(rf"\[(\d+) {re.escape(control)}", entry["content"])[1]


def logins_table(name, **fields):
    def toml(value):
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{key} = {toml(each)}' for key, each in value.items())} }}"
        return json.dumps(value, ensure_ascii=False)

    return "\n".join([f"[logins.{name}]", *(f"{key} = {toml(value)}" for key, value in fields.items()), ""])


class Agent:
    """It stays in the session that it last opened, and keeps every reply."""

    def __init__(self, service):
        self.service = service
        self.session = None
        self.replies = []

    def open(self, url, *steps, **args):
        self.session = None
        entry = self.do(*steps, url=url, **args)
        self.session = entry.get("session")
        return entry

    def do(self, *steps, **args):
        return self.call("browse", steps=list(steps), **args)

    def call(self, tool, **args):
        self.replies.append(self.service.call(tool, **{"session": self.session} | args))
        return self.replies[-1]

    def store_login(self, name, **fields):
        self.service.config.write_text(logins_table(name, **{"username": "ada"} | fields), encoding="utf-8")
