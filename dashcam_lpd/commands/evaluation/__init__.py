"""Scoring results against labels, and timing the frame loop."""
