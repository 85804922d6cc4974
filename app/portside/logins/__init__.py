"""Stored logins at run time: what a request may carry, the saved sign-ins, and the masking of secrets."""
