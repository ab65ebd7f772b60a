"""What doc/reliability.md promises."""

STACK_BYTES = 3072
