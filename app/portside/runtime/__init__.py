"""What outlives a call, and the one way in which every edge runs a tool."""
