"""The two small networks and their training. Only this package needs PyTorch."""
