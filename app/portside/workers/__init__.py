"""The pool of processes that do whatever would hold up the event loop."""
