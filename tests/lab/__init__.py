"""A real Kubernetes control plane on loopback, a simulated node, and incidents to play there."""
