import functools

FUNCTIONS = {}


def function(name, /, **fixed):
    """Registers a function under a name, with some keyword arguments fixed."""

    def register(definition):
        FUNCTIONS[name] = functools.partial(definition, **fixed)
        return definition

    return register
