"""The errors that convqa raises on purpose. Each message names the cause."""


class InputError(ValueError):
    """A photo, script, point or setting that cannot be used."""


class ModelError(RuntimeError):
    """A pretrained model or a checkpoint that cannot be loaded."""
