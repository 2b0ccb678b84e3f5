"""T-SQL text to trees. A node is a tuple that starts with its kind."""
