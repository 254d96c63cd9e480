"""One module or package per family. Each lists its CASES, whose ids begin with its name."""
