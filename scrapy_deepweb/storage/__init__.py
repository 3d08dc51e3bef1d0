"""What outlives a process: each form's answers and rows, and which forms are left to do."""
