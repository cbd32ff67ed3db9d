"""The two ways to say no. Their messages reach a model, so they never hold text from the file."""


class Refusal(Exception):
    """The run cannot go on, and no file is written."""


class Unusable(Exception):
    """One value or row cannot be read for certain."""
