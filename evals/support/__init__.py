"""What the measurements share with each other, and with the tests."""
