"""What an order of sending was measured to do."""
