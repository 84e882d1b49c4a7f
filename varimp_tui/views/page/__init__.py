"""A page as a tree of blocks, and how a terminal draws one."""
