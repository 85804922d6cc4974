"""Settings: their shape, their layers, and the file that holds them."""

from portside.settings.model import Settings

__all__ = ["Settings"]
