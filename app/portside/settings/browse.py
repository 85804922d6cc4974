"""The settings of browser sessions."""

from portside.settings.fields import Section, Trait, setting
from portside.settings.values import Positive, Seconds, TimeoutMs


class BrowseSettings(Section):
    timeout_ms: TimeoutMs = setting(60_000, "Timeout (ms)", None, Trait.OPEN)
    max_sessions: Positive = setting(8, "Most sessions", "One more closes the one that is idle longest.", Trait.FIXED)
    idle_s: Seconds = setting(600, "Close a session when idle for (s)", None, Trait.FIXED)
