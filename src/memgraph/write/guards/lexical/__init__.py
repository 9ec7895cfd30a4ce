"""The word guards, which only the plain reader applies.

They take a model's word only where the words themselves give it ground. That stops much of what a
weak model makes up, and also some of what a good one gets right.
"""
