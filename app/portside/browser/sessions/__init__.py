"""Browser sessions that outlive a call: the work behind `browse`."""
