"""`python -m varimp_tui` is the `varimp` command."""

from varimp_tui.cli.main import main

if __name__ == "__main__":
    main()
