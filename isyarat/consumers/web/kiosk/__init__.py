"""A browser as a camera: its WebSocket, and the hand tracker that it loads."""
