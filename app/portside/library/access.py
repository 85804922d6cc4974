"""What one call may see of the library: the hosts on its allowlist, and what its stored logins have read."""

import hashlib
import json
from typing import NamedTuple, Self

from portside.api.errors import NotAllowedError
from portside.call.call import Call
from portside.net.guard import Guard
from portside.net.urls import host_of, origin_of, parse_url, port_of
from portside.settings.values import parse_host_rule


class Access(NamedTuple):
    """Plain data, so that a worker can apply it."""

    guard: Guard
    # For each login that holds a credential, and each of its origins, a digest of the account there.
    accounts: dict[tuple[str, str, int], list[str]]

    @classmethod
    def of(cls, call: Call) -> Self:
        accounts: dict[tuple[str, str, int], list[str]] = {}
        for name, login in call.settings.logins.items():
            if login.headers or login.password or call.shared.sign_ins.sign_in(name, login):
                digest = hashlib.sha256(json.dumps([name, login.username]).encode()).hexdigest()[:16]
                for origin in login.origins:
                    accounts.setdefault(origin_of(parse_url(origin)), []).append(digest)
        return cls(Guard(allowlist=tuple(map(parse_host_rule, call.settings.network.allowlist))), accounts)

    def logins_at(self, url: str) -> str:
        """What to store with a page that is read from there now."""
        return " ".join(sorted(self.accounts.get(origin_of(parse_url(url)), ())))

    def check(self, url: str, logins: str = "") -> None:
        parsed = parse_url(url)
        self.guard.check_host(host_of(parsed), port_of(parsed))
        if logins and not set(logins.split()) <= set(self.logins_at(url).split()):
            raise NotAllowedError(
                f"Its pages were read with a login for {url} that is no longer stored. Store that login again, or "
                "add the manual again without it."
            )

    def allows(self, url: str, logins: str = "") -> bool:
        try:
            self.check(url, logins)
        except NotAllowedError:
            return False
        return True
