"""One module for each subcommand. Heavy imports go inside `command`, to keep --help quick."""
