import os

import pytest

# Loaded first: a job hides scikit-learn from XGBoost, and the peers need XGBClassifier.
import sklearn  # noqa: F401
import xgboost  # noqa: F401


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """`.ci/run` installs all that the tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report
