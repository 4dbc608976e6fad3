from msgspec import Struct

from slantlab_ml.metrics import Score

Figures = dict[str, float]


class Row(Struct):
    """Published figures are quoted, never measured here. Intervals are 95% ones."""

    name: str
    measured: Figures = {}
    intervals: dict[str, tuple[float, float]] = {}
    published: Figures = {}

    def cell(self, column: str, digits: int) -> str:
        figure = f"{self.measured[column]:.{digits}f}" if column in self.measured else ""
        return figure + (" ({:.1f} to {:.1f})".format(*self.intervals[column]) if column in self.intervals else "")


class Table(Struct):
    title: str
    rows: list[Row]
    notes: list[str] = []
    digits: int = 2

    def __str__(self) -> str:
        measured = list(dict.fromkeys(column for row in self.rows for column in row.measured))
        quoted = list(dict.fromkeys(column for row in self.rows for column in row.published))
        columns = [["", *(row.name for row in self.rows)]]
        columns += [[column, *(row.cell(column, self.digits) for row in self.rows)] for column in measured]
        if quoted:
            cells = (" / ".join(f"{value:.{self.digits}f}" for value in row.published.values()) for row in self.rows)
            columns.append([f"Published {' / '.join(quoted)}", *cells])
        widths = [max(map(len, column)) for column in columns]
        lines = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in zip(*columns, strict=True)]
        lines.insert(1, "|" + "|".join("-" * (width + 2) for width in widths) + "|")
        return "\n".join([self.title, "", *([*lines, ""] if self.rows else []), *self.notes]).rstrip() + "\n"


def prf(precision: float, recall: float, f1: float) -> Figures:
    return {"P": precision, "R": recall, "F1": f1}


def percent(score: Score) -> Figures:
    return prf(*(round(100 * value, 2) for value in (score.precision, score.recall, score.f1)))
