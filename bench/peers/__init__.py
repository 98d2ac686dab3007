"""What the peers run. Each is a process of its own, so that its memory can be measured."""
