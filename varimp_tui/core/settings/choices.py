"""What each value of a setting means, for a list to choose from. Values that speak for themselves are left out."""

MEANINGS = {
    "task": {
        "auto": "Labels are classes, and numbers are a quantity.",
        "regression": "A quantity.",
        "classification": "Classes, even if they are numbers.",
    },
    "impute": {
        "auto": "The forest sees the gaps; formulas get estimates.",
        "mean": "The column's mean, or its commonest label.",
        "median": "The column's median, or its commonest label.",
        "group-mean": "The mean within each group of another column.",
        "proximity": "The values of rows that a forest finds similar.",
        "drop": "Leave out every row that has a gap.",
    },
    "loss": {
        "auto": "Whichever describes the errors best.",
        "squared": "Errors of one size; every row counts in full.",
        "relative": "Errors in proportion to the value.",
        "robust": "Errors of one size; far rows are set aside.",
    },
    "splits": {"binned": "Large nodes are split by histograms.", "exact": "Every threshold is tried, which is slower."},
    "algorithm": {"fast": "Ours.", "thesis": "The thesis's Pareto GP: slower, and less accurate."},
    "search": {
        "ordinal": "Breed on growing random subsets of the rows.",
        "pareto": "Breed on all rows.",
        "essence": "Breed on the most informative rows first.",
    },
    "shuffle_error": {"sse": "The rise in squared error.", "rmse": "The rise in its root."},
}
