class Refused(Exception):
    """The definition is invalid, or relies on what is unknown or undocumented. It ends the test."""


class Failure(Exception):
    """The service would fail the activity, and the pipeline may handle that."""

    def __init__(self, message, code="2200", output=None):
        super().__init__(message)
        self.code = code
        self.output = output


def require(condition, message):
    if not condition:
        raise Refused(message)


def shaped(properties, where, required="", optional=""):
    """Returns the object, once it has each required key and no key that is not listed."""
    require(isinstance(properties, dict), f"{where}: not an object")
    missing = set(required.split()) - set(properties)
    unknown = set(properties) - set(required.split()) - set(optional.split())
    require(not missing, f"{where}: lacks {sorted(missing)}")
    require(not unknown, f"{where}: the interpreter does not know {sorted(unknown)}")
    return properties
