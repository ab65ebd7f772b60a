"""A cluster of three hosts in namespaces of this machine. doc/testing.md describes it."""
