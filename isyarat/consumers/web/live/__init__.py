"""What each server keeps in memory, and how it follows Redis and the bus to stay up to date."""
