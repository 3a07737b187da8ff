"""The market board, the kiosk, the operator's page and the API. `app.py` shows how they fit together."""
