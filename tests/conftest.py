# Loaded first: a job hides scikit-learn from XGBoost, and the peers need XGBClassifier.
import sklearn  # noqa: F401
import xgboost  # noqa: F401
