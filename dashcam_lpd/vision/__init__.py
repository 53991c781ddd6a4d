"""What detectors, the tracker and the reader share: preprocessing, cuts, model files and networks."""
