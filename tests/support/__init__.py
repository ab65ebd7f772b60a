"""What the tests share. doc/testing.md is the guide."""
