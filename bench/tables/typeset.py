"""Invented sheets set as PDFs. Each function takes the sheets by the path, without a suffix, that they get."""

import html
import re
import shutil
import subprocess
from pathlib import Path

from bench.document_metrics import Cell
from bench.tables.invent import Sheet, Table


def with_chromium(sheets: dict[Path, Sheet]) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path, sheet in sheets.items():
            body = "".join(f"<p>{part}</p>" if isinstance(part, str) else _html(part) for part in sheet.parts)
            page.set_content(f"<body style='font: 11pt {'serif' if sheet.serif else 'sans-serif'}'>{body}")
            margin = dict.fromkeys(["left", "top", "right", "bottom"], "18mm")
            page.pdf(path=path.with_suffix(".pdf"), landscape=sheet.landscape, margin=margin, print_background=True)


def _html(table: Table) -> str:
    def cell(top: int, bottom: int, left: int, right: int, text: str) -> str:
        sides = {
            "top": table.has_rule_under(top - 1),
            "bottom": table.has_rule_under(bottom),
            "inline": table.has_column_rules,
        }
        style = [f"border-{side}: 1px solid" for side, is_drawn in sides.items() if is_drawn]
        style += [f"padding: {table.padding}pt .5em", f"vertical-align: {table.vertical.replace('center', 'middle')}"]
        style += [f"text-align: {'center' if 0 < left < right else table.aligns[left]}"]
        style += [f"width: {table.widths[left]}em"] * (left == right)
        style += ["font-weight: bold"] * (table.bold_header and top < table.header_rows)
        if table.is_shaded(top):
            style.append("background: #246; color: white" if top < table.header_rows else "background: #e4e8ee")
        return (
            f"<td rowspan={bottom - top + 1} colspan={right - left + 1} style='{';'.join(style)}'>{html.escape(text)}"
        )

    rows = "".join("<tr>" + "".join(cell(*each) for each in row) for row in table.rows())
    style = f"border-collapse: collapse; font-size: {table.size}pt; {'font-family: monospace' * table.typewriter}"
    return f"<p><b>{table.caption}</b></p><table style='{style}'>{rows}</table><small>{table.note}</small>"


def with_latex(sheets: dict[Path, Sheet]) -> None:
    for path, sheet in sheets.items():
        body = "\n\n".join(part if isinstance(part, str) else _latex(part) for part in sheet.parts)
        font = r"\rmfamily" if sheet.serif else r"\sffamily"
        path.with_suffix(".tex").write_text(
            r"\documentclass{article}\usepackage{lmodern,array,booktabs,colortbl}\usepackage[T1]{fontenc}"
            rf"\usepackage[margin=18mm{',landscape' * sheet.landscape}]{{geometry}}"
            rf"\begin{{document}}{font} {body}\end{{document}}",
            encoding="utf-8",
        )
        subprocess.run(["pdflatex", "-halt-on-error", path.name], cwd=path.parent, check=True, capture_output=True)


def _latex(table: Table) -> str:
    bar, is_booktabs = "|" * table.has_column_rules, table.style == "three rules"
    kind = {"top": "p", "center": "m", "bottom": "b"}[table.vertical]
    flush = {"left": r"\raggedright", "center": r"\centering", "right": r"\raggedleft"}
    columns = [
        rf">{{{flush[align]}\arraybackslash}}{kind}{{{width * table.size:.0f}pt}}"
        for align, width in zip(table.aligns, table.widths, strict=True)
    ]

    def cell(row: int, cell: Cell) -> str:
        top, _, left, right, text = cell
        text = re.sub(r"[$%&#_{}~^\\\[*-]", lambda sign: rf"{{\char{ord(sign[0])}}}", text) if top == row else ""
        text = rf"\textbf{{{text}}}" if table.bold_header and top < table.header_rows else text
        align = f"c{bar}" if left else f"{bar}l{bar}"
        return rf"\multicolumn{{{right - left + 1}}}{{{align}}}{{{text}}}" if left < right else text

    lines = [r"\toprule" if is_booktabs else r"\hline" * table.has_rule_under(-1)]
    for row in range(len(table.rows())):
        cells = sorted((each for each in table.cells if each[0] <= row <= each[1]), key=lambda each: each[2])
        lines.append(r"\rowcolor[gray]{.88}" * table.is_shaded(row) + " & ".join(cell(row, c) for c in cells) + r"\\")
        if table.has_rule_under(row):
            lines.append(r"\midrule" if is_booktabs else rf"\cline{{{1 + (cells[0][1] > row)}-{len(columns)}}}")
        elif is_booktabs and row < table.header_rows:
            lines += [rf"\cmidrule(lr){{{left + 1}-{right + 1}}}" for _, _, left, right, _ in cells[1:]]
    font = rf"\fontsize{{{table.size}}}{{{1.2 * table.size}}}\selectfont" + r"\ttfamily" * table.typewriter
    return (
        rf"\begin{{center}}{table.caption}\par\smallskip{{{font}\setlength\extrarowheight{{{2 * table.padding}pt}}"
        rf"\setlength\tabcolsep{{.5em}}\begin{{tabular}}{{{bar}{bar.join(columns)}{bar}}}{' '.join(lines)}"
        rf"\end{{tabular}}}}\par\smallskip{{\footnotesize {table.note}}}\end{{center}}"
    )


def with_libreoffice(sheets: dict[Path, Sheet]) -> None:
    import docx
    from docx.shared import Pt

    for path, sheet in sheets.items():
        document = docx.Document()
        document.styles["Normal"].font.name = "Liberation Serif" if sheet.serif else "Liberation Sans"
        section = document.sections[0]
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(50)
        if sheet.landscape:
            section.page_width, section.page_height = section.page_height, section.page_width
        for part in sheet.parts:
            if isinstance(part, str):
                document.add_paragraph(part)
            else:
                document.add_paragraph().add_run(part.caption).bold = True
                _fill_word_table(document.add_table(len(part.rows()), len(part.widths)), part)
                document.add_paragraph().add_run(part.note).font.size = Pt(8)
        document.save(str(path.with_suffix(".docx")))
    folder = next(iter(sheets)).parent
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "pdf"]
    subprocess.run([*command, *(f"{path.name}.docx" for path in sheets)], cwd=folder, check=True, capture_output=True)


def _fill_word_table(target, table: Table) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Pt

    target.autofit = False
    for column, width in zip(target.columns, table.widths, strict=True):
        for each in (column, *column.cells):
            each.width = Pt((width + 1) * table.size)
    for top, bottom, left, right, text in table.cells:
        cell = target.cell(top, left).merge(target.cell(bottom, right))
        sides = ["top"] * table.has_rule_under(top - 1) + ["bottom"] * table.has_rule_under(bottom)
        borders = "".join(
            f'<w:{s} w:val="single" w:sz="4"/>' for s in sides + ["left", "right"] * table.has_column_rules
        )
        shading = '<w:shd w:val="clear" w:fill="DDE3EA"/>' * table.is_shaded(top)
        markup = f'<w:tcBorders>{borders}</w:tcBorders>{shading}<w:vAlign w:val="{table.vertical}"/>'
        cell._tc.get_or_add_tcPr().extend(parse_xml(f"<w:tcPr {nsdecls('w')}>{markup}</w:tcPr>"))
        paragraph = cell.paragraphs[0]
        paragraph.alignment = 1 if 0 < left < right else ["left", "center", "right"].index(table.aligns[left])
        layout, font = paragraph.paragraph_format, paragraph.add_run(text).font
        layout.space_before = layout.space_after = Pt(table.padding)
        layout.line_spacing = 1
        font.size, font.bold = Pt(table.size), table.bold_header and top < table.header_rows
        font.name = "Liberation Mono" if table.typewriter else None
