"""The settings of matching by meaning."""

from portside.settings.fields import Section, Trait, setting
from portside.settings.values import TimeoutMs


class SemanticSettings(Section):
    model: str = setting(
        "",
        "Model",
        "The name of a model that `portside model` has downloaded, or a folder. Empty ranks by words alone.",
        Trait.FIXED,
    )
    timeout_ms: TimeoutMs = setting(500, "Timeout (ms)", "The most that the model adds to a query.", Trait.OPEN)
