"""One event for each vehicle, live or recorded; the watch list; and their way to files and other machines."""
