"""What a send earns and costs, and where the figures start from."""
