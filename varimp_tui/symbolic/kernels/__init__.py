"""The compiled part of the search. Nothing here imports settings or glue, so editing those compiles nothing."""
