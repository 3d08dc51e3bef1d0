"""From a home page to a recipe, within a small budget of requests. `scout` has the steps."""
