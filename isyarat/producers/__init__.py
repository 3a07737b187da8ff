"""Sources of events: news, cameras and files."""
