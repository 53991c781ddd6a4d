"""Which release this is."""

VERSION = "0.5.0"
