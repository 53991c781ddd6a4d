"""Plate detectors."""
