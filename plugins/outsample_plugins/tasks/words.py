"""What the summaries of classification and regression share."""


def opening(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]
