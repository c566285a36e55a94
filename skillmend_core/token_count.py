"""How big a text is to a model."""


def tokens(text: str) -> int:
    """An estimate: four ASCII characters to a token, and one for each other character.

    Lines would let long paragraphs hide, and characters would flatter Chinese, Japanese and Korean.
    """
    plain = len(text if text.isascii() else text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain
