"""Triangle meshes: checking arrays, reading files, and proving a surface closed."""
