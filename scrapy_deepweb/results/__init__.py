"""Reading result pages into answers for the planner. No I/O."""
