"""The package's exceptions and warnings. The compiled module raises the exceptions by name."""


class InputError(ValueError):
    """A scene or an argument is wrong. The message names the key's path, and its line if it is in a file."""

    __module__ = "yasps_sim"


class UnknownNameError(InputError, KeyError):
    """The scene has no such name. Being a KeyError too, it lets a mapping's `get` return its default."""

    # KeyError would put the message in quotes.
    __str__ = InputError.__str__


class SolverError(RuntimeError):
    """The scene is valid, but a step could not be solved. The simulation is back at its last frame."""

    __module__ = "yasps_sim"


class SimulationWarning(UserWarning):
    """Something that stops nothing but may matter, such as a doubtful mesh or a step that was retried."""

    __module__ = "yasps_sim"
