"""Consolidation: fit new memories among the old, so that what is current stays true."""
