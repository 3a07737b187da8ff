"""The results in Redis: their keys, the script that writes them, and how to read them."""
