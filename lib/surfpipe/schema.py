"""A kind of table, declared once for validation, empty output and help."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["float", "int", "bool", "text", "time"]
_DTYPES = {"float": "float64", "int": "Int64", "bool": "boolean", "text": "str"}


class Column(NamedTuple):
    name: str
    kind: Kind
    meaning: str
    optional: bool = False


class Schema:
    def __init__(self, *columns: Column) -> None:
        self.columns = columns

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def frame(self, data: Any = ()) -> pd.DataFrame:
        """Rows or columns as a typed table: declared columns first and null where not given, then the rest."""
        import pandas as pd  # Help shows schemas, and must start without pandas.

        given = pd.DataFrame(data)
        declared = [column for column in self if column.name in given or not column.optional]
        names = [column.name for column in declared]
        table = given.reindex(columns=[*names, *given.columns.difference(names, sort=False)])
        for name, kind, *_ in declared:
            table[name] = pd.to_datetime(table[name]) if kind == "time" else table[name].astype(_DTYPES[kind])
        return table.reset_index(drop=True)


SOURCE = Column("source", "text", "the name of the file that the row came from")
SYNTHETIC = "synthetic"
"""The `source` of demo data."""
