"""Settings of the forest."""

from typing import Literal

from pydantic import Field

from varimp_tui.core.settings.base import Items, SamplingSettings


class ForestSettings(SamplingSettings):
    """Forest"""

    trees: int | None = Field(None, ge=1, le=100_000, description="Trees; by default 50 to 1000, by table size.")
    candidates: int | None = Field(
        None, ge=1, description="Inputs tried at each split; by default a third, and for classes the square root."
    )
    grow_candidates: bool = Field(False, description="Try one input at the root, and more with depth.")
    leaf_size: int = Field(5, ge=1, le=10**9, description="A node is split while it has more rows than this.")
    splits: Literal["binned", "exact"] = Field(
        "binned", description="Find the splits of large nodes by histograms, or try every threshold."
    )
    in_bag: float = Field(2 / 3, gt=0, le=1, description="Share of the rows that each tree is grown on.")
    replace: bool = Field(False, description="Draw each tree's rows with replacement.")
    permutations: int = Field(1, ge=1, le=1000, description="Shuffles of each input in each tree.")
    repeats: int = Field(1, ge=1, le=1000, description="Independent forests, which give quartiles.")
    shuffle_error: Literal["sse", "rmse"] = Field("sse", description="Score shuffles by squared error or by RMSE.")
    shuffle_group: Items = Field((), description="NAME=COLUMNS: also shuffle these together; a comma list or a glob.")
    conditional: bool = Field(True, description="Also measure what each input adds given the others.")

    def shaping_trees(self) -> "ForestSettings":
        """Only what shapes a tree or its scores, so that checkpoints still serve when trees or repeats are added."""
        ignored = {"trees", "repeats", "folds", "conditional", "shuffle_group"}
        return ForestSettings(**{name: getattr(self, name) for name in ForestSettings.model_fields.keys() - ignored})


PRESETS: dict[str, dict[str, object]] = {
    "quick": {"trees": 100},
    "thorough": {"trees": 1000, "repeats": 5},
    "thesis": {"trees": 1000, "repeats": 20, "permutations": 5, "splits": "exact"},
}
