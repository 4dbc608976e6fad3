"""How requests reach the apps' operations."""
