from outsample_flows.tracking.packaging import _providers


def test_a_module_is_traced_to_its_package_whatever_that_is_called():
    providers = _providers({"sklearn", "lightgbm", "threadpoolctl", "absent"})
    assert set(providers) == {"scikit-learn", "lightgbm", "threadpoolctl"}
