"""Bytes to a `Document`. Nothing here touches the network, and it all runs in workers."""
