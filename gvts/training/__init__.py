"""Making models. Nothing that applies a model imports this, and only the network's part needs PyTorch."""
