"""Tables in Markdown, and whether each figure is good enough."""

from collections.abc import Iterable, Sequence

Row = Sequence[str]
MISSED = "**missed**"


def print_table(title: str, header: Row, rows: Iterable[Row]) -> bool:
    """Print each row as it is measured. Return whether all of them passed."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    passed = True
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
        passed &= MISSED not in row
    return passed


def figure(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def verdict(is_met: bool) -> str:
    return "met" if is_met else MISSED


def standing(ratio: float, floor: float, target: float) -> str:
    return "target" if ratio >= target else "floor" if ratio >= floor else MISSED
