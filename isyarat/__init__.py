"""Real-time Indonesian market sentiment and SIBI fingerspelling."""
