"""The work behind `library`: crawls kept in SQLite. FTS5 finds candidates, and `reading` picks the passages."""
