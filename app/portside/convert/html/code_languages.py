"""Find the language of a block of code."""

import re
from itertools import islice

from turbohtml import Element

from portside.convert.html.dom import attr

# How many elements out from the code a class still describes it.
NEAR = 3

# What is taken for a language even as a bare class name, or as a label above the block.
COMMON_LANGUAGES = re.compile(
    r"bash|c|c\+\+|c#|cpp|csharp|css|diff|dockerfile|go|haskell|html|java|javascript|js|json|jsx|kotlin|lean|lua|markdown"
    r"|perl|php|powershell|python|ruby|rust|scala|sh|shell|sql|swift|toml|ts|tsx|typescript|xml|yaml"
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|lang:|highlight-source-|highlight-text-|highlight-|brush:\s*|src-"
    r"|gatsby-code-|sp-pristine sp-"
    r"|(?:sourceCode|highlight|hljs|syntaxhighlighter(?:\s+nogutter)?)\s+(?=[a-z+#]+(?:\s|$)))([\w+#-]+)"
)
_NO_LANGUAGE = frozenset(
    {"none", "text", "txt", "plain", "plaintext", "default", "undefined", "nohighlight", "notranslate", "auto", "hljs"}
    | {"highlight", "wrap", "wrapper", "container", "code", "line", "block", "numberlines", "en", "null", "shiki"}
)


def language_of(block: Element) -> str:
    holders = [*block.find_all(["code", "table"], limit=2), block, *islice(block.ancestors, 7)]
    for distance, holder in enumerate(holders):
        if not isinstance(holder, Element) or holder.tag in ("body", "article", "main"):
            break
        # Far from the block, `lang-en` is more likely the language of the page.
        if distance > NEAR and "highlight" not in attr(holder, "class"):
            continue
        found = [attr(holder, name) for name in ("data-language", "data-lang", "data-tagsearch-lang", "language")]
        found += [*_LANGUAGE.findall(attr(holder, "class")), attr(holder, "lang") if holder == block else ""]
        if distance < NEAR:
            found += filter(COMMON_LANGUAGES.fullmatch, attr(holder, "class").split())
        for language in map(str.lower, found):
            if re.fullmatch(r"[a-z][\w+#.-]{0,24}", language) and language not in _NO_LANGUAGE:
                return language
    return ""
