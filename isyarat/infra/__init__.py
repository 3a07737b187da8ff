"""What every role shares: settings, connections, file readers and the local stack."""
