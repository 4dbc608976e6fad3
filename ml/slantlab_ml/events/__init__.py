"""Event triggers and their relations (Lei and Huang, NAACL 2024)."""
