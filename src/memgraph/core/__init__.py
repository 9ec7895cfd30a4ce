"""Records, kinds, results, settings and errors, and pure functions over them and over text."""
