"""What a response tells machines of its subject."""
