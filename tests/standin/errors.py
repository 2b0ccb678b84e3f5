"""Errors, with the numbers that SQL Server gives them."""

# Raised while a statement is compiled: they end the batch, and its own TRY cannot catch them.
COMPILE_ERRORS = {102, 137, 156, 195, 206, 207, 208, 209, 402, 468, 529, 4104, 8116, 8117, 8120}
# Failed conversions, which end the batch and undo its transaction whatever XACT_ABORT says.
ABORTING_ERRORS = {241, 245, 8114, 8169}


class SqlError(Exception):
    def __init__(self, number, message, severity=16, state=1):
        super().__init__(f"Msg {number}: {message}")
        self.number, self.message, self.severity, self.state = number, message, severity, state


def unsupported(what):
    """For valid T-SQL that the engine lacks. The number is none of SQL Server's."""
    return SqlError(49999, f"The stand-in server does not implement {what}.")
