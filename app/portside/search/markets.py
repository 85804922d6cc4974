"""A query's language and country, for the engines that give unrelated results without them."""

import re
from collections import Counter

from portside.search.model import Query

_USUAL = """
    ar-SA bg-BG bn-BD ca-ES cs-CZ da-DK de-DE el-GR en-US es-ES et-EE fa-IR fi-FI fr-FR he-IL hi-IN hr-HR hu-HU id-ID
    it-IT ja-JP ko-KR lt-LT lv-LV ms-MY nb-NO nl-NL no-NO pl-PL pt-BR ro-RO ru-RU sk-SK sl-SI sr-RS sv-SE ta-IN th-TH
    tr-TR uk-UA vi-VN zh-CN
"""
_COUNTRIES = {market[:2]: market[3:] for market in _USUAL.split()}
# The first that is found counts. One or two Greek letters are a symbol.
_SCRIPTS = {
    "ja": "[ぁ-ゖァ-ヺ]",
    "ko": "[가-힣]",
    "zh": "[一-鿿]",
    "uk": "[іїєґ]",
    "sr": "[ђјљњћџ]",
    "ru": "[а-я]{2}",
    "fa": "[پچژگکی]",
    "ar": "[ء-ي]{2}",
    "he": "[א-ת]{2}",
    "el": "[ά-ώ]{3}",
    "th": "[ก-ฮ]",
    "hi": "[अ-ह]",
    "bn": "[অ-হ]",
    "ta": "[அ-ஹ]",
}
# Each language's own letters, and its short words that are neither English nor common in names.
_SIGNS = {
    "en": ("", "the of to how what why is are and for with does"),
    "de": ("ßäü", "der das und ist nicht wie für von ein eine auf zu im warum welche"),
    "fr": ("œêèù", "le les une est et pour dans du sur qui quel quelle avec pourquoi à"),
    "es": ("ñ¿", "una por cómo qué cuál dónde para mejor"),
    "pt": ("ãõ", "uma não são fazer você melhor para"),
    "it": ("ìò", "il che della perché è gli nel sono"),
    "nl": ("", "het een voor hoe niet waarom"),
    "sv": ("å", "och att är hur för"),
    "no": ("øæ", "hva ikke hvordan"),
    "pl": ("łąęśżźń", "jak się czy"),
    "cs": ("řůě", "proč"),
    "tr": ("ğış", "nedir için"),
    "hu": ("őű", "hogyan"),
    "ro": ("șț", "pentru"),
    "vi": ("ơưđạảấầậắếềệịọốồộớờợủứữự", "và là"),
}
# What a sign weighs. A capitalised word may be a name in an English query, so that alone is not enough.
_SCRIPT, _WORD, _NAME = 3, 2, 1


def language_of(query: Query) -> str:
    """The tag that was given, else what the query's script and words show. Empty for English, and when in doubt."""
    if query.language:
        return query.language
    scores: Counter[str] = Counter(en=_NAME)
    if script := next((code for code, letters in _SCRIPTS.items() if re.search(letters, query.topic.lower())), None):
        scores[_language_of_han(query.topic) if script == "zh" else script] += _NAME + _SCRIPT
    for word in re.findall(r"[\w¿]+", query.topic):
        for code, (letters, words) in _SIGNS.items():
            if word.lower() in words.split() and not word.isupper():
                scores[code] += _WORD
            elif set(word.lower()) & set(letters):
                scores[code] += _WORD if word.islower() else _NAME
    likeliest = scores.most_common(1)[0][0]
    return "" if likeliest == "en" else likeliest


def base_language_of(query: Query) -> str:
    return language_of(query).partition("-")[0]


def market_of(query: Query) -> str | None:
    """Such as "de-DE": with the tag's own country, else the language's usual one."""
    language, *subtags = language_of(query).split("-")
    by_script = "TW" if "Hant" in subtags else _COUNTRIES.get(language)
    country = next((subtag for subtag in subtags if len(subtag) == 2), by_script)
    return country and f"{language}-{country}"


def _language_of_han(text: str) -> str:
    """By the national character set that holds the most of it."""
    han = "".join(re.findall(_SCRIPTS["zh"], text))
    charsets = {"zh": "gb2312", "zh-TW": "big5", "ja": "shift_jis"}
    return max(charsets, key=lambda tag: len(han.encode(charsets[tag], "ignore")))
