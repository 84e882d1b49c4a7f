"""The thesis's own search (§4.2): Pareto GP on plain expression trees, fitting only a scale and an offset."""
