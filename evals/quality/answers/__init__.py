"""Answer quality on LoCoMo: ingest, recall, answer and judge, with any chat model."""
