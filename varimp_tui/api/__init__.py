"""The public interface in Python: `analyze`, and the result that it returns."""
