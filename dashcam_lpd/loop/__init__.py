"""The frame loop, which serves recordings, live sources, redaction and the API alike."""
