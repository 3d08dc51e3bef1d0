"""A job from run to run: its history, its changes, and the documents that it keeps."""
