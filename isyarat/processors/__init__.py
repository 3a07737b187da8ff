"""The stages that turn events into results, and the hosts that run them."""
