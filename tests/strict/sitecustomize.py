"""Makes errors of the warnings that our code causes, in each process that a test starts."""

import warnings

OURS = r"(harvest_core|scrapy_(depta|dipre|deepweb))\b"

# Scrapy's deprecation warnings are no DeprecationWarning, so the category is left open.
warnings.filterwarnings("error", module=OURS)
warnings.filterwarnings("error", message=rf"(?s)(?=.*deprecat).*{OURS}")
# These are blamed on whatever code runs when the garbage is collected.
warnings.filterwarnings("ignore", category=ResourceWarning)
