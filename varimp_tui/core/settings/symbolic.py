"""Settings of the symbolic search."""

from typing import Literal

from pydantic import Field, field_validator

from varimp_tui.core.errors import did_you_mean
from varimp_tui.core.settings.base import Items, SamplingSettings, Words

# The last three stand around a whole formula, for a target with a cap, a floor or shares; min and max also in a hinge.
DEFAULT_OPERATORS = (
    "add", "sub", "mul", "div", "pow", "sqrt", "exp", "log", "sin", "cos", "tanh", "arcsin", "min", "max", "logistic",
)  # fmt: skip
OPERATOR_NAMES = (*DEFAULT_OPERATORS, "arccos", "arctan", "tan", "abs", "neg")
_SPELLINGS = {
    "+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow", "^": "pow", "ln": "log",
    "asin": "arcsin", "acos": "arccos", "atan": "arctan",
}  # fmt: skip
_SETS = {"arithmetic": DEFAULT_OPERATORS[:4], "default": DEFAULT_OPERATORS, "all": OPERATOR_NAMES}


class SymbolicSettings(SamplingSettings):
    """Symbolic regression"""

    algorithm: Literal["fast", "thesis"] = Field(
        "fast", description="The search: ours, or the thesis's Pareto GP, which is slower and less accurate."
    )
    evolutions: int = Field(4, ge=1, le=1000, description="Independent searches, rounded up to cover the folds.")
    operators: Words = Field(
        DEFAULT_OPERATORS, description="What formulas may use; also arccos, arctan, tan, abs, arithmetic, default, all."
    )
    loss: Literal["auto", "squared", "relative", "robust"] = Field(
        "auto", description="How errors count: squared, relative to the value, or robust to outliers."
    )
    max_size: int = Field(
        50,
        ge=3,
        le=200,
        description="The most nodes in a formula as printed. By default, a response surface may have more.",
    )
    time: float | None = Field(
        None, gt=0, le=10**9, description="Seconds for the whole search, in place of a number of cascades."
    )
    cascades: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Rounds of work in each evolution; by default chosen from the table's size.",
    )
    effort: float = Field(1.0, gt=0, le=1000, description="Multiplies the number of cascades chosen by default.")
    stop_at: float | None = Field(None, ge=0, le=1, description="End the search once its held-out 1 − R² is this low.")
    search: Literal["ordinal", "pareto", "essence"] = Field(
        "ordinal", description="Rows to search on: growing random subsets, all, or nested informative subsets."
    )
    population: int = Field(300, ge=10, le=2000, description="Formulas in each generation of the thesis's algorithm.")
    generations: int = Field(40, ge=1, le=1000, description="Generations in each cascade of the thesis's algorithm.")
    guide: bool = Field(False, description="Favour the inputs that matter most in the best formula so far.")
    require: Items = Field((), description="Inputs that every formula must use.")
    formula: Items = Field((), description="A formula of your own to start the search from.")
    allow_poles: bool = Field(False, description="Keep formulas that blow up somewhere within the inputs' ranges.")
    max_error: float | None = Field(
        None, ge=0, le=1, description="Count presence only in formulas whose 1 − R² is at most this; by default in all."
    )
    max_complexity: int | None = Field(
        None, ge=1, description="Count presence only in formulas of at most this complexity; by default in all."
    )

    @field_validator("operators")
    @classmethod
    def _known_operators(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        names = [name for word in words or ("default",) for name in _SETS.get(word, (_SPELLINGS.get(word, word),))]
        for name in names:
            if name not in OPERATOR_NAMES:
                hint = did_you_mean(name, OPERATOR_NAMES) or f" Choose from {', '.join(OPERATOR_NAMES)}."
                raise ValueError(f'there is no operator "{name}".{hint}')
        return tuple(name for name in OPERATOR_NAMES if name in names)


PRESETS: dict[str, dict[str, object]] = {
    "quick": {"effort": 0.3},
    "thorough": {"effort": 4.0, "evolutions": 8},
    "thesis": {"algorithm": "thesis", "loss": "squared"},
}
