"""Faults that must lose nothing. The tests run short versions of these."""
