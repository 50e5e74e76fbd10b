"""The five stages, each a plain function of frozen values. `outsample.pipeline` runs them."""
