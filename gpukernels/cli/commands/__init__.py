"""One module per command. Each defines `command`, and may define typer OPTIONS for it."""
