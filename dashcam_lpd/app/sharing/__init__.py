"""Reviewing what is covered in a clip, and making its copy."""
