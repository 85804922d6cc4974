"""The argv form that the dsh-network host speaks. It is an adapter at the edge, and no tool knows of it."""
