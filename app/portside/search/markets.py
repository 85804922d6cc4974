"""Engines that choose a language only together with a country."""

from portside.search.model import Query

_USUAL = """
    ar-SA bg-BG cs-CZ da-DK de-DE el-GR en-US es-ES et-EE fi-FI fr-FR he-IL hr-HR hu-HU id-ID it-IT ja-JP ko-KR lt-LT
    lv-LV nl-NL no-NO pl-PL pt-BR ro-RO ru-RU sk-SK sl-SI sv-SE th-TH tr-TR uk-UA vi-VN zh-CN
"""
_COUNTRIES = {market[:2]: market[3:] for market in _USUAL.split()}


def market_of(query: Query) -> str | None:
    """Such as "de-DE": with the tag's own country, else the language's usual one."""
    country = query.region or _COUNTRIES.get(query.base_language)
    return country and f"{query.base_language}-{country}"
