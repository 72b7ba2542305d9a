"""Draws docs/speed.svg from the first table of docs/performance.md."""

from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
LABEL_WIDTH, BAR_WIDTH, LINE = 190, 400, 19


def _label(function: str, n: str, dtype: str) -> str:
    return (
        f"{function}, degree {n} {dtype}" if function == "roots" else f"{function}, {n}×{n} {dtype}"
    )


def _ratios() -> list[tuple[str, float]]:
    page = (DOCS / "performance.md").read_text("utf-8")
    table = page[page.index("| function | n |") :].split("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    return [(_label(*row[:3]), float(row[header.index("ratio")])) for row in rows]


def main() -> None:
    ratios = _ratios()
    scale = BAR_WIDTH / max(ratio for _, ratio in ratios)
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 60}" height="{LINE * (len(ratios) + 2)}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
        '<text x="10" y="18" font-weight="bold">'
        "Times as fast as the fastest of NumPy, JAX and PyTorch</text>",
    ]
    for i, (label, ratio) in enumerate(ratios, 2):
        y, length = LINE * i + 4, round(ratio * scale)
        parts.append(
            f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{label}</text>'
            f'<rect x="{LABEL_WIDTH}" y="{y - 11}" width="{length}" height="14" fill="#2a6f97"/>'
            f'<text x="{LABEL_WIDTH + length + 5}" y="{y}">{ratio:.{int(ratio < 10)}f}</text>'
        )
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]), "utf-8")


if __name__ == "__main__":
    main()
