"""Cutline's speed, as ratios to peers that do the same work in the same run."""
