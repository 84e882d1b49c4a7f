"""What a setting's declaration says about its shape, for flags, forms and the manual."""

from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo


def _alternatives(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [plain for member in get_args(annotation) for plain in _alternatives(member)]
    return [annotation]


def is_switch(field: FieldInfo) -> bool:
    return bool in _alternatives(field.annotation)


def is_repeatable(field: FieldInfo) -> bool:
    return any(get_origin(kind) is tuple for kind in _alternatives(field.annotation))


def choices_of(field: FieldInfo) -> list[str]:
    literals = [kind for kind in _alternatives(field.annotation) if get_origin(kind) is Literal]
    return [str(choice) for kind in literals for choice in get_args(kind)]


def placeholder(field: FieldInfo) -> str:
    """What stands for the value in a line of help."""
    kinds = _alternatives(field.annotation)
    return "|".join(choices_of(field)) or ("N" if int in kinds else "NUMBER" if float in kinds else "TEXT")


def default_text(field: FieldInfo) -> str:
    """The default as a user would type it; empty where it is off or chosen from the data."""
    value = field.default
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    if value is None or isinstance(value, bool):
        return "on" if value else ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)
