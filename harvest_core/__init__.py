"""What the plugins share. Not for users to import: any name here may change."""
