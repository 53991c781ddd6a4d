"""Cars, their life cycle, and how they are carried between detections."""
