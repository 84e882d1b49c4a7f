"""The signs of a formula that has just been given numbers."""

from varimp_tui.syntax.tree import Apply, Constant, Expression, apply, fold


def plain_signs(tree: Expression) -> Expression:
    """The formula with a + -2*b, as fitting leaves it, turned into a - 2*b. Unlike simplifying, it keeps the shape."""

    def branch(node: Apply, operands: list[Expression]) -> Expression:
        if node.operator in ("add", "sub") and (positive := _unsigned(operands[1])):
            return apply("sub" if node.operator == "add" else "add", operands[0], positive)
        return apply(node.operator, *operands)

    return fold(tree, lambda leaf: leaf, branch)


def _unsigned(term: Expression) -> Expression | None:
    """A product that begins with a negative number, without that sign; None for any other term."""
    spine = []
    while isinstance(term, Apply) and term.operator in ("mul", "div"):
        spine.append(term)
        term = term.operands[0]
    if not isinstance(term, Constant) or term.value >= 0:
        return None
    term = Constant(-term.value)
    for node in reversed(spine):
        term = apply(node.operator, term, node.operands[1])
    return term
