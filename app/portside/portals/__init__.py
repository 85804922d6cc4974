"""An offline directory of well-known sites."""
