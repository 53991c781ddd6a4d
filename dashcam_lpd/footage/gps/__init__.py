"""Reading a clip's positions. exiftool reads most cameras; the other modules hold only what it lacks."""
