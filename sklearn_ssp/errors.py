"""The package's own error."""


class InputError(ValueError):
    """A sequence, label, file or model that cannot be used. The message names the cause."""
