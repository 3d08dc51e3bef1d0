"""What differs between one run of a job and the next: in the rows, and in the whole table."""
