"""Case declarations, one file per family, and running a selection of them."""
