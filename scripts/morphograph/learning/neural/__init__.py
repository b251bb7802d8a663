"""Neural classifiers of the curves themselves. Only this package needs PyTorch.

A neural classifier is one module with a subclass of `network.Network`, registered in `config.catalogue.MODELS`.
"""
