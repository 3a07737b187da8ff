"""Who may do what: tokens, and the checks that every request passes."""
