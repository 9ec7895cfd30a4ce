"""What memory costs in time, in space and in prompt text."""
