"""Tracking a camera or stream as it happens, with a window."""
