"""What the PyTorch domains share: a base class, its training, pretrained weights and a cache.

It registers no part. Only `training` here, and files named `*layers` in the domains, import PyTorch
at their top. They are imported late, so that a run on a table never loads it.
"""
