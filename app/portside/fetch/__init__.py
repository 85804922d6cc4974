"""From a URL to a stored Document: reuse, the choice of a backend, and escalation."""
