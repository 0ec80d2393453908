"""Tables as terminal text, Markdown, CSV, LaTeX and HTML. Users' words stay text in each."""

import base64
import csv
import html
import io
import re
from typing import NamedTuple

from gvts.experiments.report.tables import Cell, Table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
div { overflow-x: auto } table { border-collapse: collapse; margin-bottom: 2rem } img { max-width: 100% }
th, td { padding: .2rem .7rem; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left } small { color: #666; display: block }
figure { margin: 2rem 0 }
dt { font-weight: 600 } dd { margin: 0 0 .4rem } audio { display: block }
footer { color: #666; overflow-wrap: anywhere }
"""


class Example(NamedTuple):
    key: str
    sounds: dict[str, bytes]  # WAV
    image: bytes  # PNG
    transcripts: list[tuple[str, str]]


class Report(NamedTuple):
    title: str
    note: str
    tables: list[Table]
    origin: str  # The version and the command that made it
    recommendation: str = ""


def _format_grid(table: Table) -> list[list[str]]:
    cells = [[cell if isinstance(cell, str) else "{} [{}, {}]".format(*cell) for cell in row] for row in table.rows]
    return [table.header, *cells]


def render_text(table: Table) -> str:
    grid = _format_grid(table)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]) for row in grid]
    return "\n".join([*lines, table.caption, ""])


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\|<>*`&]|\](?=\()|(?<!\w)_)", r"\\\1", text)


def render_markdown(report: Report) -> str:
    parts = [f"# {_escape_markdown(report.title)}", _escape_markdown(report.note)]
    for table in report.tables:
        header, *lines = (f"| {' | '.join(map(_escape_markdown, row))} |" for row in _format_grid(table))
        rule = "|---" + "|--:" * (len(table.header) - 1) + "|"
        parts += [_escape_markdown(table.caption), "\n".join([header, rule, *lines])]
    return "\n\n".join(filter(None, [*parts, *map(_escape_markdown, (report.recommendation, report.origin))])) + "\n"


def render_csv(table: Table) -> str:
    """A column of figures with intervals becomes three."""
    wide = [not isinstance(cell, str) for cell in table.rows[0]]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    header = [(name, f"{name} low", f"{name} high") if w else name for name, w in zip(table.header, wide, strict=True)]
    for row in (header, *table.rows):
        fields: list[str] = []
        for cell, has_interval in zip(row, wide, strict=True):
            if not isinstance(cell, str):
                fields += cell
            else:
                fields += [cell, "", ""] if has_interval else [cell]
        # A spreadsheet would run text that starts like a formula.
        writer.writerow(f"'{field}" if re.match(r"[=+@\t\r]|-(?![\d.]+$)", field) else field for field in fields)
    return text.getvalue()


def _render_html_table(table: Table) -> str:
    def format_cell(cell: Cell) -> str:
        return html.escape(cell) if isinstance(cell, str) else "{} <small>[{}, {}]</small>".format(*cell)

    header = "".join(f"<th>{html.escape(name)}</th>" for name in table.header)
    body = "".join(f"<tr>{''.join(f'<td>{format_cell(cell)}</td>' for cell in row)}</tr>\n" for row in table.rows)
    return f"<p>{html.escape(table.caption)}</p><div><table><tr>{header}</tr>\n{body}</table></div>"


def _format_data_source(kind: str, content: bytes) -> str:
    return f'src="data:{kind};base64,{base64.b64encode(content).decode()}"'


def _render_html_image(caption: str, png: bytes) -> str:
    text = html.escape(caption)
    return f'<figure><figcaption>{text}</figcaption><img alt="{text}" {_format_data_source("image/png", png)}></figure>'


def _render_html_example(example: Example) -> str:
    sources = {name: _format_data_source("audio/wav", wav) for name, wav in example.sounds.items()}
    entries = [(name, f"<audio controls {source}></audio>") for name, source in sources.items()]
    entries += [(name, html.escape(words) or "<i>no words</i>") for name, words in example.transcripts]
    listed = "".join(f"<dt>{html.escape(name)}</dt><dd>{content}</dd>\n" for name, content in entries)
    image = _render_html_image("Its mel bands.", example.image)
    return f"<h2>One utterance: {html.escape(example.key)}</h2><dl>{listed}</dl>{image}"


def render_html(report: Report, example: Example | None, images: dict[str, bytes]) -> str:
    """One page with its audio and PNG images embedded. Two tables come before them and the rest after."""
    title = html.escape(report.title)
    tables = list(map(_render_html_table, report.tables))
    lines = [
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
        f"<h1>{title}</h1><p>{html.escape(report.note)}</p><p><b>{html.escape(report.recommendation)}</b></p>",
        *tables[:2],
        *([_render_html_example(example)] if example else []),
        *map(_render_html_image, images, images.values(), strict=True),
        *tables[2:],
        f"<footer>{html.escape(report.origin)}</footer></html>\n",
    ]
    return "\n".join(lines)
