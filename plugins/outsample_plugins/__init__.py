"""The built-in parts. They use only `outsample.api`, as any other plugin does."""
