"""A report as LaTeX that compiles with any engine and no package."""

import unicodedata

from gvts.errors import sanitize_message
from gvts.experiments.report.render import Report
from gvts.experiments.report.tables import Cell

_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
psi omega"""
_MATH_SYMBOLS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψω", _GREEK.split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(), strict=True)),  # noqa: SIM905
    **{"\N{MICRO SIGN}": "mu", "\N{MULTIPLICATION SIGN}": "times"},
    **{"±": "pm", "≤": "leq", "≥": "geq", "≈": "approx", "→": "to"},
}
_TEXT_SYMBOLS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = {
    **{symbol: rf"\ensuremath{{\{name}}}" for symbol, name in _MATH_SYMBOLS.items()},
    **{symbol: f"\\{symbol}" for symbol in "#$%&_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # After a line break they would be its options.
    **{symbol: rf"\text{name}{{}}" for symbol, name in _TEXT_SYMBOLS.items()},
}
# pdfLaTeX defines a macro for each Unicode character that it supports. Any other is shown by its code point.
_OTHER_CHARACTER = (
    r"{{\ifdefined\Umathcode {0}\else\ifcsname u8:\detokenize{{{0}}}\endcsname {0}\else U+{1:04X}\fi\fi}}"
)


def _escape_character(character: str) -> str:
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    # Its default font encoding lacks these letters, although it has their macros.
    if character in "«»‹›‚„ÐðÞþĐđŊŋ" or "\N{COMBINING OGONEK}" in unicodedata.normalize("NFD", character):  # noqa: RUF001
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    return _OTHER_CHARACTER.format(character, ord(character))


def _escape_text(text: str) -> str:
    return "".join(map(_escape_character, unicodedata.normalize("NFC", text)))


def _format_row(row: list[Cell]) -> str:
    """Intervals go on a small line beneath, or the table would not fit a page."""
    values = [_escape_text(cell if isinstance(cell, str) else cell[0]) for cell in row]
    values[0] = rf"\parbox[t]{{3cm}}{{\raggedright {values[0]}\strut}}"
    intervals = ["" if isinstance(cell, str) else rf"{{\tiny [{cell[1]},{cell[2]}]}}" for cell in row]
    return "\n".join(" & ".join(line) + r" \\" for line in (values, intervals) if any(line))


def render_latex(report: Report) -> str:
    lines = [f"% {sanitize_message(report.origin)}"]
    for index, table in enumerate(report.tables):
        caption = " ".join(filter(None, [f"{report.title}.", table.caption, "" if index else report.note]))
        lines += [
            r"\begin{table*}\centering\footnotesize\setlength{\tabcolsep}{2pt}",
            rf"\caption[]{{{_escape_text(caption)}}}\smallskip",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}\hline",
            _format_row([*table.header]) + r" \hline",
            *map(_format_row, table.rows),
            r"\hline\end{tabular}\end{table*}",
        ]
    return "\n".join(lines) + "\n"
