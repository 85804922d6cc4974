"""The settings of text recognition."""

from typing import Annotated

from pydantic import Field

from portside.settings.fields import Section, Trait, setting
from portside.settings.values import ListOf

Language = Annotated[str, Field(pattern=r"^\w+(/\w+)?$")]


class OcrSettings(Section):
    enabled: bool = setting(True, "Recognise text in scans and pictures", "It needs Tesseract.")
    languages: ListOf[Language] = setting(
        (),
        "Languages",
        "Tesseract's names, such as eng, chi_sim. Empty is English and those that the document or the system suggests.",
    )
    executable: str = setting("", "Program", "Empty finds Tesseract.", Trait.AT_START)
