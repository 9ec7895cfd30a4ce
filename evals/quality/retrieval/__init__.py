"""Evidence recall on public corpora, with no chat model."""
