"""The search behind `cutline.tune`. The engine computes every feature; this only chooses."""
