"""`daylong estimate`: corrected rates with intervals, and a page for a reviewer."""
