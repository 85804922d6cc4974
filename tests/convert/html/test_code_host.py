"""The pages of a real Gitea read as a person reads them."""

import re

from tests.support.gitea import Gitea, encoded


def test_issues_changes_files_and_the_wiki(service):
    with Gitea() as site:
        site.api("POST", "issues", title="Fog horn is mute", body="No sound on Monday.\n\n- [x] fuse\n- [ ] relay")
        site.api("POST", "issues", title="Lamp flickers", body="It flickers at dusk.")
        site.api("POST", "issues/2/comments", body="It is the sensor.")
        first = site.commit("tide.py", "def depth():\n    return 3\n", "Add depth")
        second = site.commit("tide.py", "def depth():\n    return 4\n", "Dredge", replaces=first, new_branch="dredge")
        site.api("POST", "pulls", title="Dredge the channel", body="It lets the ferry in.", head="dredge", base="main")
        site.api("POST", "wiki/new", title="Rota", content_base64=encoded("# Crew\n\nMonday is Ingrid."))
        wanted = {
            "issues/1": ["# Fog horn is mute", "No sound on Monday.", "- [x] fuse\n- [ ] relay"],
            "issues/2": ["# Lamp flickers", "It flickers at dusk.", "ada", "It is the sensor."],
            "pulls/3": ["# Dredge the channel", "`dredge`", "`main`", "It lets the ferry in."],
            f"commit/{second['commit']['sha']}": ["Dredge", "tide.py", " def depth():\n-    return 3\n+    return 4"],
            "src/branch/main/tide.py": ["def depth():\n    return 3\n```"],
            "wiki/Rota": ["# Crew", "Monday is Ingrid."],
        }
        for path, phrases in wanted.items():
            text = service.call("fetch", url=f"{site.repository_url}/{path}", links=False)["content"]
            assert re.search(".*".join(map(re.escape, phrases)), text, re.DOTALL), text
            # Each of its closed dialogs has this button.
            assert "Cancel" not in text
