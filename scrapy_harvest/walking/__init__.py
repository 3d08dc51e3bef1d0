"""From a recipe to every record, and to the verdict. `rounds` has the order. No I/O."""
