"""LoCoMo: long conversations with labelled questions (Maharana et al., ACL 2024)."""
