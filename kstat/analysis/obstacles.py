"""Why a comparison has no answer. One pair's obstacle spoils no other pair's answer."""


class Obstacle(Exception):
    """The stored results do not allow it."""


class Unsuited(Obstacle):
    """The question does not fit the results; where nothing else is left, that is a usage error."""
