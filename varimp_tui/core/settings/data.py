"""Settings for reading a table and preparing it."""

import re
from typing import Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from varimp_tui.core.delay import LONGEST
from varimp_tui.core.settings.base import Items, SettingGroup

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "blank": " "}
QUOTES = {"double": '"', "single": "'"}


def is_time_of_day(date_format: str) -> bool:
    return date_format.startswith(("%H", "%I", "%T", "%R")) and "%y" not in date_format.lower()


class DateForm(NamedTuple):
    """One `--date-format`. Under `%d/%m/%y from 1930`, the years are those of 1930 to 2029."""

    pattern: str
    first_year: int | None = None

    @classmethod
    def parse(cls, text: str) -> "DateForm":
        """A zone at its end is left out, as it is from the cells."""
        match = re.fullmatch(r"(.*?)(?: ?%[#:]*[zZ]|(?<=[SMf]) ?(?:Z|UTC))?(?: from ([12][0-9]{3}))?", text, re.DOTALL)
        assert match
        return cls(match[1], int(match[2]) if match[2] else None)

    @property
    def shorter(self) -> list[str]:
        """Without the seconds, and without the time: programs leave out those that are zero."""
        forms = (
            re.sub(r":%S(%\.f)?", "", self.pattern),
            re.sub(r"(?<=[a-zA-Z])(T|,? )%[HI]:%M(?!.*%[Yy]).*", "", self.pattern),
        )
        return [form for form in forms if form != self.pattern]

    def __str__(self) -> str:
        return self.pattern + f" from {self.first_year}" * (self.first_year is not None)


class KindRule(NamedTuple):
    """One `--kind`: `size=ordinal:small,medium,large`."""

    columns: str
    kind: str
    order: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "KindRule":
        match = re.fullmatch(r"(.+)=\s*(?:(number|category|ordinal|date)|ordinal:(.+))", text, re.DOTALL)
        if not match:
            raise ValueError(f'"{text}" will not do. Write COLUMN=number, category, date or ordinal:low,high')
        words = match[3].split(" < " if " < " in match[3] else ",") if match[3] else []
        order = tuple(word.strip() for word in words)
        if len(set(order)) < len(order):
            raise ValueError(f'"{text}" names a level twice')
        return cls(match[1], match[2] or "ordinal", order)


class ColumnRule(NamedTuple):
    """One `--column`: `bmi=weight/height^2`."""

    name: str
    formula: str

    @classmethod
    def parse(cls, text: str) -> "ColumnRule":
        match = re.fullmatch(r"\s*(?:`((?:[^`]|``)+)`|([^=]*[^=<>!\s]))\s*=(?!=)(.*\S.*)", text, re.DOTALL)
        if not match:
            raise ValueError(f'"{text}" will not do. Write NAME=FORMULA, as in ratio=a/b')
        return cls(match[2] or match[1].replace("``", "`"), match[3].strip())


class ReadingSettings(SettingGroup):
    """Reading"""

    na: Items = Field((), description="Text or a number that stands for a missing value.")
    kind: Items = Field((), description="COLUMN=number, category, date or ordinal; for words, ordinal:low,medium,high.")
    separator: str | None = Field(
        None, description=f"{', '.join(SEPARATORS).capitalize()} or any one character; guessed by default."
    )
    quote: Literal["double", "single"] | None = Field(None, description="The quotes around cells; guessed by default.")
    decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark; guessed by default.")
    encoding: str | None = Field(None, description="The text's encoding, such as cp1250; guessed by default.")
    skip_lines: int | None = Field(None, ge=0, le=10**9, description="Lines above the table; guessed by default.")
    header_rows: int | None = Field(
        None, ge=0, le=20, description="0: no header; 1: names; 2: names, then units. Guessed by default."
    )
    skip_footer: int | None = Field(
        None, ge=0, le=10**9, description="Filled lines below the table; guessed by default."
    )
    skip_bad_lines: bool = Field(False, description="Skip and report the lines that do not fit, instead of stopping.")
    sheet: str | None = Field(
        None, description="A sheet, or an R file's data frame, by name or number; by default the first."
    )
    date_format: str | None = Field(None, description="How dates are written, such as %d/%m/%Y; guessed by default.")
    order_by: str | None = Field(None, description="The column of time; found by default.")
    column: Items = Field((), description="NAME=FORMULA: add a column, as in bmi=weight/height^2.")

    @field_validator("kind", "column", mode="before")
    @classmethod
    def _by_column(cls, rules: object) -> object:
        return tuple(f"{name}={rule}" for name, rule in rules.items()) if isinstance(rules, dict) else rules

    @field_validator("kind", "column")
    @classmethod
    def _well_formed(cls, rules: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for rule in rules:
            (KindRule if info.field_name == "kind" else ColumnRule).parse(rule)
        return rules

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = {"\\t": "tab", "space": "blank"}.get(separator or "", separator)
        if separator is None or separator in SEPARATORS or re.fullmatch(r"[\x01-\t !#-~]", separator):
            return separator
        raise ValueError(f'"{separator}" will not do. It must be {", ".join(SEPARATORS)} or one ASCII character')

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'there is no encoding "{encoding}". Try utf-8, utf-16, cp1252 or shift-jis') from None
        return encoding


class PreparingSettings(SettingGroup):
    """Data"""

    target: str | None = Field(None, description="The column to explain. A comma list makes a run for each.")
    task: Literal["auto", "regression", "classification"] = Field(
        "auto", description="What the target is; auto takes labels, or 0 and 1, for classes."
    )
    positive: str | None = Field(None, description="The class to predict the odds of; by default yes, or the rarer.")
    weights: str | None = Field(None, description="The column that says how much each row counts.")
    where: Items = Field((), description='Use only the rows that meet a condition, as in age > 28 and sex == "M".')
    inputs: Items = Field((), description="Use only these columns: a name, a comma list or a glob.")
    exclude: Items = Field((), description="Leave out these columns: a name, a comma list or a glob.")
    max_column_missing: str | None = Field(
        None, description="Drop columns with more missing cells than this: 50, or 25%."
    )
    max_row_missing: str | None = Field(
        None, description="Then drop rows with more missing cells than this: 30, or 25%."
    )
    impute: Literal["auto", "mean", "median", "group-mean", "proximity", "drop"] = Field(
        "auto", description="How to fill missing cells; auto leaves them empty for models that allow it."
    )
    impute_by: str | None = Field(None, description="The column whose groups give the means for group-mean.")
    holdout: float = Field(0.0, ge=0, le=0.9, description="Share of rows set aside for a final test.")
    group_by: str | None = Field(None, description="Keep rows that agree in this column, or these, together in splits.")
    auto_groups: bool = Field(
        True, description="Find replicates and recurring identifiers, and keep their rows together."
    )
    ordered: bool | None = Field(None, description="Whether rows follow in time; by default, as the rows show.")
    max_delay: int | None = Field(
        None, ge=0, le=LONGEST, description="The longest delay tried in a log, in steps; by default up to 100."
    )
    adjust_for: Items = Field((), description="Columns that are always in the model, such as a confounder.")

    @field_validator("positive", mode="before")
    @classmethod
    def _label(cls, label: object) -> object:
        return str(label).lower().removesuffix(".0") if isinstance(label, int | float) else label

    @field_validator("target", "weights", "impute_by", "group_by", mode="before")
    @classmethod
    def _numbered_column(cls, name: object) -> object:
        """pandas numbers the columns of a matrix, and TOML takes a bare 2013 for a number."""
        if isinstance(name, list | tuple):
            return ",".join(map(str, name))
        return str(name) if type(name) is int else name

    @field_validator("max_column_missing", "max_row_missing", mode="before")
    @classmethod
    def _count_or_share(cls, limit: object) -> str | None:
        if limit is None:
            return None
        text = str(limit).replace(" ", "")
        if re.fullmatch(r"[0-9]{1,18}|(100|[0-9]{1,2}(\.[0-9]+)?)%", text):
            return text
        raise ValueError(f'"{limit}" will not do. It must be a count, such as 50, or a share, such as 25%')


PRESETS: dict[str, dict[str, object]] = {"thesis": {"impute": "mean", "auto_groups": False, "ordered": False}}
