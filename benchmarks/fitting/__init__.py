"""What `fit_fields.py` needs: the model, and for each part its `cases` and its `TARGET` file."""
