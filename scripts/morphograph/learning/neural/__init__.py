"""Neural classifiers of the curves themselves. Only this package needs PyTorch."""
