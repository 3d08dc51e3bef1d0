"""Two names for projects: `scope.ScopeMiddleware` and `cells.read_csv`."""
