"""Small pages to serve."""

SENTENCE = "The harbour master logs every vessel that ties up, with its cargo, its crew and its next port."


def article(*paragraphs, title="Harbour notes"):
    body = "".join(f"<p>{text}</p>" for text in paragraphs or [SENTENCE] * 3)
    return f"<!doctype html><title>{title}</title><main><article><h1>{title}</h1>{body}</article></main>"


def long_article(characters, sentence=SENTENCE, last="The end."):
    count = characters // len(sentence) + 1
    return article(*(f"{sentence} ({number})" for number in range(count)), last)


def utf16(text):
    return len(text.encode("utf-16-le")) // 2
