"""`python -m upliftcore` is the `upliftcore` command."""

from upliftcore.cli import main

main()
