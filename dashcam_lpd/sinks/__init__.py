"""Where results go: exports, annotated video and crops."""
