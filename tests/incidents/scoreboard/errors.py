class Failure(Exception):
    """Its text is for the user."""
