"""The built-in parts. They use only the public API, as any other plugin does.

Parts for tables are filed by their kind. Any other domain is whole in a folder of its own, which
may import the folders for tables and `torch`, and never another domain.
"""
