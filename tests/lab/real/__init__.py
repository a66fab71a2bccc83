"""A real kubelet, containerd and runc in a QEMU guest, and stories to play there."""
