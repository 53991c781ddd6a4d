"""What the schema is written in: a table is a list of columns, and a column takes its value from a typed row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

Row = TypeVar("Row")
Part = TypeVar("Part")
Cell = str | int | float | None


@dataclass(frozen=True)
class Column(Generic[Row]):
    name: str
    value: Callable[[Row], Cell]
    option: str = ""
    """The option without which the table does not have this column."""


class Table(Generic[Row]):
    def __init__(self, *columns: Column[Row]) -> None:
        self._columns = columns

    def __iter__(self) -> Iterator[Column[Row]]:
        return iter(self._columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self]

    def given(self, **options: bool) -> "Table[Row]":
        """The table as it is written with these options."""
        return Table(*(column for column in self if not column.option or options[column.option]))

    def cells(self, row: Row) -> dict[str, Cell]:
        return {column.name: column.value(row) for column in self._columns}


def columns_of(part: Callable[[Row], Part | None], table: Table[Part], prefix: str = "") -> list[Column[Row]]:
    """The columns of a part of a row, such as its box. They are empty where a row has no such part."""

    def lifted(column: Column[Part]) -> Column[Row]:
        def value(row: Row) -> Cell:
            own = part(row)
            return None if own is None else column.value(own)

        return Column(prefix + column.name, value, column.option)

    return [lifted(column) for column in table]
