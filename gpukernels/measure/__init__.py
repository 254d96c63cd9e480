"""The one place where anything is timed, checked and recorded."""
