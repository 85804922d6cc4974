"""`portside login NAME`: a person signs in in a browser window, and the sign-in is saved."""

from portside.api.errors import InvalidRequestError, NotConfiguredError
from portside.api.validation import suggest
from portside.browser.login_window import has_display, sign_in_by_hand
from portside.cli.terminal import note, show
from portside.logins.store import SignInStore
from portside.runtime.runtime import Runtime
from portside.settings.store import SettingsStore


async def run_login(store: SettingsStore, name: str, *, forget: bool) -> int:
    logins, sign_ins = store.current().logins, SignInStore(store)
    sign_ins.prune()
    if not ((login := logins.get(name)) and login.origins):
        advice = f'Add [logins.{name}] with origins = ["https://example.com"] to {store.path}.'
        others = suggest(name, logins) if logins and not login else ""
        raise InvalidRequestError(f'There is no login "{name}" with an origin. {advice} {others}')
    if forget:
        show(f'The sign-in of "{name}" is forgotten.' if sign_ins.forget(name, login) else f'"{name}" has none saved.')
        return 0
    if not has_display(store.environ):
        raise NotConfiguredError(
            f"There is no display to open a window on. Run this on a desktop, or over ssh -X. Or give [logins.{name}] "
            "a username and a password (and totp_secret for one-time codes), or headers with a token."
        )
    note(f"Opening {login.url or login.origins[0]}. Sign in, and then close the window.")
    runtime = Runtime.start(store)
    try:
        sign_in = await sign_in_by_hand(runtime, name, login)
    finally:
        await runtime.aclose()
    if problem := await sign_ins.save(name, login, sign_in):
        raise NotConfiguredError(f"{problem} Make that folder writable, and run this again.")
    show(f'The sign-in of "{name}" is saved. Portside now reads {", ".join(login.origins)} with it.')
    return 0
